"""A report as a page, a terminal summary, JSON or figure files."""
