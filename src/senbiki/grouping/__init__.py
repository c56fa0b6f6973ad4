"""Lines between data: the methods and results of `split`, `audit` and `cluster`."""
