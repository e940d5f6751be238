"""Lists of strings that differ late, or only in their length."""

from hypothesis import strategies as st

# Prefixes that end on and around the steps of 7, 8 and 11 bytes, and tails that padding could hide.
prefixes = st.sampled_from(["", *("p" * length for length in (6, 7, 8, 10, 11, 13, 14, 16, 40))])
tails = st.text("\0ab\x7fé\uffff😀", max_size=3)
similar_strings = st.lists(st.builds(str.__add__, prefixes, tails), max_size=40)
