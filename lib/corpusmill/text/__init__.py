"""What are the words and sentences of a text?

Documents come in. Each segment's tokens, sentences and dictionary go out, and one vocabulary for
the corpus. `words` is the definition that queries use; `tokenizer` is its compiled equal.
"""
