"""Sequential patterns.

A pattern is a list of *tokens*: twice an item, plus one if that item is the last of its element.
"""
