"""Time exact counts of phrases beside ranked search for the same words, and check the counts."""

import gc
from pathlib import Path
from statistics import median, quantiles

import corpusmill
from benchmarks.harness import taking_turns
from tests.support.plain_count import PlainCount

GROUPS = {"1 word": range(1, 2), "2 to 4 words": range(2, 5), "5 to 50 words": range(5, 51)}


def run(bench):
    root = Path(bench.work, "root")
    corpusmill.build(bench.corpus, root, stages="idf", spark=False)
    plain = PlainCount.of(corpusmill.open(root))
    phrases = plain.seeded_phrases(100 if bench.small else 1000)
    gc.freeze()  # or whichever side sets off a collection pays for the scan's words
    # Each side has its own cache, so that neither reads for the other.
    sides = {"count": corpusmill.open(root).count_phrase, "search": corpusmill.open(root).search}
    for title in ("first pass", "second pass"):
        seconds = taking_turns(sides, phrases)
        for name, lengths in GROUPS.items():
            own = [at for at, text in enumerate(phrases) if len(plain.words(text)) in lengths]
            if len(own) > 1:
                report(f"{title}, {name}", *([seconds[side][at] for at in own] for side in sides))
    for phrase in phrases:
        assert sides["count"](phrase) == plain.count(phrase), phrase
    print(f"All {len(phrases):,} counts equal a plain scan's.")


def report(title, counting, searching):
    count, search, slow = median(counting), median(searching), quantiles(counting, n=20)[-1]
    print(
        f"{title}, {len(counting)} phrases: count {count * 1e3:.1f} ms (95% within "
        f"{slow * 1e3:.1f}), search {search * 1e3:.1f} ms: {count / search:.2f} times"
    )
