"""Association rules from itemsets. Start reading at `generate`."""
