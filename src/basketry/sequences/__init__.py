"""Patterns over time: sequences, what follows in them, and regular expressions over them."""
