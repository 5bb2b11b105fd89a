"""Files in and out: readers, writers and the saved summary."""
