"""Regression for a categorical outcome."""
