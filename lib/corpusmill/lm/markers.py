"""Writing words and markers side by side, so that each can be told from the other."""

import re
from collections.abc import Sequence

from corpusmill.lm.symbols import END_ID, START_ID, UNKNOWN_ID
from corpusmill.text.vocabulary import Vocabulary

MARKERS = {UNKNOWN_ID: "<unk>", START_ID: "<s>", END_ID: "</s>"}
LIKE_A_MARKER = r"\\*<(?:/?s|unk|UNK)>"
"""Such a word gets one more backslash in front. KenLM takes `<UNK>` for a marker too."""


def escaped(word: str) -> str:
    return "\\" + word if re.fullmatch(LIKE_A_MARKER, word) else word


def spell(vocabulary: Vocabulary, ids: Sequence[int]) -> list[str]:
    words = iter(vocabulary.words_of([id for id in ids if id not in MARKERS]))
    return [MARKERS.get(id) or escaped(next(words)) for id in ids]
