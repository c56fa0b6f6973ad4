"""The formula compiler: text to an expression graph, and the graph to a tape that is evaluated."""
