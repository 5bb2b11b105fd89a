"""The one depth-first search behind every family of itemsets. Start reading at `search`."""
