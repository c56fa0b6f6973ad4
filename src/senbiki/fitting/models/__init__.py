"""What is fitted: linear designs, formulas, named curves, and their starting values."""
