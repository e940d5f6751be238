"""The CPU time and memory of pages of 1 MB made of random runs of unclosed and misnested tags."""

import random
import resource
import sys
import time

from benchmarks.harness import alone
from corpusmill.corpus.document import Document, Rejected
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import fill_page

PAGE_CHARACTERS = 1_000_000
MOST_SECONDS, MOST_BYTES = 2, 500e6
FAMILIES = [
    "a b i font nobr em code u",
    "div p span h1 h2 article blockquote center pre section",
    "ul ol li dl dd dt",
    "table tr td th tbody caption colgroup col",
    "svg math g path foreignObject desc mi annotation-xml title",
    "template object marquee button form select option optgroup selectedcontent ruby rt",
    "br hr img input meta link area base html body head frameset noscript x{n}",
    "script style textarea xmp iframe",
]
ATTRIBUTES = ["", "", "", " href=/{n}", " href", " color=#{n}", " a{n}", " selected", " title='>'"]
ATTRIBUTES += ["/", " content=x class=wide", " href=../é{n}", ' title="</div>"']
OTHERS = ["x", "x", "x ", "\n", "tea and milk ", "😀", "<!--", "-->", "<!--</div>-->", "<![CDATA["]


def random_token(rng, names):
    """`{n}` stands for a number that is new at each repeat."""
    name, draw = rng.choice(names), rng.random()
    if draw < 0.01:
        attributes = "".join(f" a{n}" for n in range(int(10 ** rng.uniform(1, 5))))
        return f"<{name} id={{n}}{attributes}>"
    if draw < 0.02:
        return f"<{name} title={'x' * int(10 ** rng.uniform(2, 5.5))}>"
    if draw < 0.55:
        return f"<{name}{rng.choice(ATTRIBUTES)}>"
    return f"</{name}>" if draw < 0.78 else rng.choice(OTHERS)


def odd_page(seed):
    """A few runs, each repeating or shuffling a few tokens. The last fills the page.

    The others have any length from 1 to 30,000, since the slowest pages lie just within a limit.
    """
    rng = random.Random(seed)
    families = rng.sample(FAMILIES, rng.randint(1, 4))
    names = rng.choices(" ".join(families).split(), k=rng.randint(2, 10))
    repeats = [int(30_000 ** rng.random() ** 1.5) for _ in range(rng.randint(0, 5))]
    parts, size = [], 0
    for count in [*repeats, PAGE_CHARACTERS]:
        tokens = [random_token(rng, names) for _ in range(rng.randint(1, 6))]
        is_shuffled = rng.random() < 0.25
        for _ in range(count):
            if size >= PAGE_CHARACTERS:
                break
            motif = rng.choices(tokens, k=len(tokens)) if is_shuffled else tokens
            parts.append("".join(motif).replace("{n}", str(len(parts))))
            size += len(parts[-1])
    return "".join(parts)[:PAGE_CHARACTERS]


def is_read(markup):
    record = fill_page(Document(1, "page"), markup, "http://a.example/b/", InputSettings())
    return not isinstance(record, Rejected)


def measure(seeds):
    """The seconds, seed and outcome of each page, and the peak memory of the whole process."""
    is_read("<p>This loads the kernels.")
    results = []
    for seed in seeds:
        markup, started = odd_page(seed), time.process_time()
        outcome = is_read(markup)
        results.append((time.process_time() - started, seed, outcome))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return results, peak if sys.platform == "darwin" else peak * 1024


def run(bench):
    results, peak_bytes = alone(measure, range(10 if bench.small else 1000))
    seconds, seed, _ = max(results)
    print(f"{len(results)} pages, of which {sum(read for *_, read in results)} were read.", end=" ")
    print(f"The slowest, seed {seed}, took {seconds:.2f} s. Peak {peak_bytes / 1e6:.0f} MB.")
    if seconds > MOST_SECONDS or peak_bytes > MOST_BYTES:
        raise SystemExit(f"a page may take {MOST_SECONDS} s and {MOST_BYTES / 1e6:.0f} MB")
