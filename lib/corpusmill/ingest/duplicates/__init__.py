"""Which documents with different ids are copies, and where links to a copy lead."""
