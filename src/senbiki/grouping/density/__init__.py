"""Everything that counts neighbours, on plain arrays of points in a few dimensions."""
