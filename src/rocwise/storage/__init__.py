"""A model and its rule as JSON or SQL."""
