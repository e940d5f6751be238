"""How do the other fields of a record come back with their types?

A segment stores each field as it was read: in a column for each type that it has there, or as JSON
text where no Arrow type would give back the very same values. So merging segments converts nothing.
The catalog of a snapshot has one type for each field, which holds the values of all live documents,
and `reader` converts to that.
"""
