"""Turning files and frames into validated columns of floats that are read in chunks."""
