"""Which record of each id is in force, across updates, revisits and deletions."""
