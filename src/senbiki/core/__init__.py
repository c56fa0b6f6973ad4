"""What every layer shares: errors, arrays, kernels, random numbers, formulas and results."""
