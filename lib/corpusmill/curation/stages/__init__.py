"""The stages that measure documents, and the one that judges them."""
