"""Tables as people write them: the dialect, the header and footer, and long files in segments."""
