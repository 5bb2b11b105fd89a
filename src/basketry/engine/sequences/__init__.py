"""Planning and running searches for sequential patterns."""
