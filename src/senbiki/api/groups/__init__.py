"""The verbs that draw a line between data: `split`, `audit`, `cluster`, `compare_criteria`."""
