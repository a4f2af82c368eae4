"""Performance on cases the model has not seen."""
