"""Overlap with a test set by comparing strings, and changing a text's case and punctuation."""

import re
import unicodedata
from collections import defaultdict
from itertools import accumulate

import corpusmill
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.curation.overlap.tables import MOST_HOLDERS
from corpusmill.curation.tables import OVERLAPS
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words


def pieces_of(word):
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in word)
    return [word.replace("ı", "i")] if word.isalpha() else "".join(kept).replace("ı", "i").split()


def runs_of(text, run_words):
    letters = list(filter(None, ("".join(pieces_of(w)) for w in words(text, TextSettings()))))
    return {"".join(letters[at : at + run_words]) for at in range(len(letters) - run_words + 1)}


def runs_found(text, runs, run_words):
    pieces = [piece for word in words(text, TextSettings()) for piece in pieces_of(word)]
    bounds = {at: number for number, at in enumerate(accumulate(map(len, pieces), initial=0))}
    letters, found = "".join(pieces), set()
    for run in runs:
        at = letters.find(run)
        while at >= 0:
            if at in bounds and at + len(run) in bounds:
                spanned = bounds[at + len(run)] - bounds[at]
                if len(run.encode()) >= 32 or 2 * spanned >= run_words:
                    found.add(run)
            at = letters.find(run, at + 1)
    return found


def plain_overlaps(documents, items, run_words=13):
    """`items` has the texts of each item, by name. Gives a document's item, and their runs."""
    holders = defaultdict(list)
    for name, texts in items.items():
        for run in set().union(*(runs_of(text, run_words) for text in texts)):
            holders[run].append(name)
    overlaps = {}
    for document in documents:
        texts = document["text"], document.get("title", "")
        uncommon, shared = defaultdict(int), defaultdict(int)
        for run in set().union(*(runs_found(text, holders, run_words) for text in texts)):
            is_common = len(holders[run]) > MOST_HOLDERS
            for name in holders[run][:1] if is_common else holders[run]:
                shared[name] += 1
                uncommon[name] += not is_common
        if shared:
            best = max((n for n in items if n in shared), key=lambda n: (uncommon[n], shared[n]))
            overlaps[document["id"]] = best, shared[best]
    return overlaps


def stored_overlaps(root):
    """The same from a root."""
    tables = latest_snapshot(storage_at(str(root))).tables("overlap", "ingest")
    overlaps = {}
    for segment in segments_with(tables, OVERLAPS):
        ids = segment[DOCUMENTS].read(["id"])["id"].to_pylist()
        for row in segment[OVERLAPS].read().to_pylist():
            overlaps[ids[row["row"]]] = row["item"], row["runs"]
    return overlaps


def build_against(test_set, documents, root, settings=(), **options):
    settings = {"filters.exclude_overlap": str(test_set), **dict(settings)}
    return corpusmill.build(documents, root, stages="ingest", settings=settings, **options)


def disguised(text, random):
    """With other case, and with its punctuation removed, replaced or added to."""
    marks = ["", " ", "-", "_", ".", ",", "’", ": ", " — ", "”", "/"]
    way = random.choice([[""], [" "], marks])
    text = "".join(random.choice(way) if unicodedata.category(c)[0] == "P" else c for c in text)
    gaps = random.choice([[" "], ["_"], [" ", " ", "\n\n", *marks[1:]]])
    text = re.sub(" ", lambda _: random.choice(gaps), text)
    return random.choice([str.upper, str.lower, str.title, str.swapcase])(text)
