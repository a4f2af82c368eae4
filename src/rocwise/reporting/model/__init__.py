"""The report on a regression model."""
