"""Planning the stages, running them and publishing the result."""
