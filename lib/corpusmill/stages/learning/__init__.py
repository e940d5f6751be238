"""The jobs that train a linear model, and that apply one to a corpus."""
