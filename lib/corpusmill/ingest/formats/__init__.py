"""A reader for each input format: a stream of bytes comes in, and documents or links go out."""
