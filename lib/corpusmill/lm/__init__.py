"""N-gram counts, stupid backoff and language models."""
