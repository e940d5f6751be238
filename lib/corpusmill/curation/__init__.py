"""Which documents and lines are fit to learn from?

Signals are measured once for each segment. The `filter` stage compares them with thresholds, and
lists the documents and lines that later stages skip. Nothing is removed.
"""
