"""The jobs that train a model and that apply it to a corpus, with their steps."""
