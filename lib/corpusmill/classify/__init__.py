"""Which label, number or tags does a text have?

Labelled documents or CoNLL files come in. Training turns them into features, fits a linear model
and writes a model folder. The model predicts for a text or a corpus, and is evaluated against gold
labels, as predictions from elsewhere can be.
"""
