"""Signal detection theory."""
