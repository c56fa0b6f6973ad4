"""What every result shares: its base class, its facts, and their rendering as text and HTML."""
