"""The reports on a table in parts. They fill the same findings from distributed results."""
