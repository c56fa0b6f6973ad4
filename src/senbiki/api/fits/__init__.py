"""The verbs that draw a line through data: `fit` and `correlate`."""
