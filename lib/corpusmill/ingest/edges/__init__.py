"""Edge files: how each is laid out, and the links that it gives."""
