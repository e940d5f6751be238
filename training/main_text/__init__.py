"""Training and cross-validation of the model that chooses the main text of a page."""
