"""Many groups: merging given ones, searching for new ones, and assigning rows to them."""
