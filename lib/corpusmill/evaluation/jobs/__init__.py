"""Batch search: from topics to a TREC run."""
