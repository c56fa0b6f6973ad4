"""One column or score: the valley test, the rule that gives a verdict, and the peaks."""
