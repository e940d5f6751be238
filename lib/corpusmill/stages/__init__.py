"""One module per stage, each holding its Spark data flow."""
