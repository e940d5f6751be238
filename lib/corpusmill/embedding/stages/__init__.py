"""The `embed` stage."""
