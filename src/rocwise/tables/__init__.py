"""Files to DataFrames, and the bundled examples."""
