"""The report: one page of findings for people who will not run Python."""
