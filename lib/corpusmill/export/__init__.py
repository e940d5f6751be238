"""Term statistics, and the index in the formats of other tools, without Spark."""
