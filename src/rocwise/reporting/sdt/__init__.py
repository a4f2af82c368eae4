"""Signal detection reports: a study, a single table, and the page for teaching."""
