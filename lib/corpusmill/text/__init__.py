"""From text to words, sentences and index terms."""
