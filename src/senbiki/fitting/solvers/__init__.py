"""The algorithms that find a fit's parameters."""
