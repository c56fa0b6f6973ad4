"""Reading and writing, with one file for each format or kind of source."""
