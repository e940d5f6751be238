"""Test collections: topics, judgments and runs, and the measures that compare them."""
