"""The job that exports documents."""
