"""Stupid backoff from the stored counts. It gives a score, not a probability."""

import logging

from corpusmill.corpus.vocabulary import Vocabulary
from corpusmill.errors import InputError
from corpusmill.lm.tables import END_ID, NGRAMS, START_ID
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

BACKOFF = 0.4

log = logging.getLogger("corpusmill")


def score_ngram(snapshot: Snapshot, text: str, start: bool, end: bool) -> Json:
    """The count of the words, and the score of the last given those before it."""
    vocabulary = Vocabulary.seen_by(snapshot, "ngrams")
    tables = snapshot.tables("ngrams")
    order = snapshot.section("ngrams", "ngrams")["order"]
    tokens = vocabulary.tokens(text)
    length = start + len(tokens) + end
    if not length:
        raise InputError(f"{text!r} holds no word")
    ids = [*[START_ID] * start, *map(vocabulary.id_of, tokens[-order:]), *[END_ID] * end][-order:]

    count, score = 0, 0.0
    for dropped in range(len(ids)):
        rest = ids[dropped:]
        if None not in rest and (found := tables[NGRAMS[len(rest)]].lookup(*rest)):
            count = 0 if dropped else found[0]["count"]
            score = BACKOFF**dropped * found[0]["score"]
            break
    if length > order:
        log.warning(
            "ngrams.order is %d, so the count is unknown and the score uses the last %d words",
            *(order, order),
        )
    return {"words": tokens, "count": count if length <= order else None, "score": score}
