"""Charts as Vega-Lite specifications: `.plot` hands them to Altair, and a report draws them."""
