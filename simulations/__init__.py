"""Coverage and test size, measured by `make simulate`."""
