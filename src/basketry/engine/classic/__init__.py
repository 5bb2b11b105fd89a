"""The textbook algorithms that users can ask for by name."""
