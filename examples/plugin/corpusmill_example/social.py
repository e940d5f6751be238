"""A tokenizer for posts, in which `#tea` and `@tea` are other words than `tea`."""

import re

from corpusmill.plugins import WordSplitter

TOKENIZER = WordSplitter("social", re.compile(r"[#@]?\w+").findall)
