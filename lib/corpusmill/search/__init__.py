"""Ranked retrieval from a snapshot, without Spark."""
