"""Tables, figures and words that more than one report uses."""
