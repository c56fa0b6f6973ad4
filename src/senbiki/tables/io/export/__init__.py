"""Writing the user's rows back, with new columns."""
