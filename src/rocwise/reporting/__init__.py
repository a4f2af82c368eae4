"""Results assembled into reports, with terminal, JSON and HTML views."""
