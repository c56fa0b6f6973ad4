"""The tests of one boundary, and the vetoes on them. None of them sees a significance level."""
