"""Starting Spark, and the few ways in which stages use it."""
