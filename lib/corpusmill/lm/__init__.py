"""N-gram counts and stupid backoff."""
