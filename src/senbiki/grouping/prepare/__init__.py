"""Preparing rows for the tests: the sample, its coordinates, and each piece's moments."""
