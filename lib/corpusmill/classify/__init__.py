"""Linear models of documents and tokens: features, solvers, predictions and measures."""
