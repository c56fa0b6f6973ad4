"""Pictures of results, and the report with its methods paragraph."""
