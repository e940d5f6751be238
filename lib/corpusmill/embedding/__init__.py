"""Contextual embeddings from a pre-trained encoder. Its libraries are imported on use."""
