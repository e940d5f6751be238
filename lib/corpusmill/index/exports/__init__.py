"""The live index in the formats of other tools."""
