"""Importing: from a file of word vectors to a model folder."""
