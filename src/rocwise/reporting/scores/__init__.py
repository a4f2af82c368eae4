"""The report on scores or markers that were made elsewhere."""
