"""The same summaries, produced and merged on a Dask cluster."""
