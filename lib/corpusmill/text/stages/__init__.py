"""The stages that tokenize each segment, and then number the words of the whole corpus."""
