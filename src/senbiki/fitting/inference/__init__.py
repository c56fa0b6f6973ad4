"""What follows from a solution: covariance, profiles, calibration and diagnostics."""
