"""Reading and writing tables, with one file for each format or kind of source."""
