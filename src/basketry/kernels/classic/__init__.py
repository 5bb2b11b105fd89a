"""The compiled steps of the textbook algorithms."""
