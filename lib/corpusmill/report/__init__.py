"""One HTML page that shows what a snapshot holds."""
