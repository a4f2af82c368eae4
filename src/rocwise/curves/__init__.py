"""ROC curves and inference on them."""
