"""The files from which `make.py` builds. Each function gives contents by name."""

import random

from tests.embedding.models import POOLING, model_files
from tests.support.crawls import (
    DAY_1,
    DAY_2,
    DAY_3,
    gzipped,
    html,
    page,
    redirect,
    response,
    revisit,
)
from tests.support.labelled import labelled
from tests.support.roots import demo_records, jsonl, texts

FERRY, TIMES = "https://harbour.example/", "https://harbour.example/times"
CLOSED, NEWS = "https://harbour.example/closed", "https://news.harbour.example/today"
SHOP, PRIVATE = "https://tea.example/shop", "https://private.example/diary"

FOOTER = "</p><p>Write to the harbour office for more."
FERRY_TEXT = f"The ferry leaves the harbour at noon and is back with the evening tide.{FOOTER}"
FERRY_LINKS = (f'<a href="{TIMES}">ferry times</a>', f'<a href="{SHOP}">green tea</a>', NEWS)
SHOP_TEXT = "We sell the best of the green tea.</p><p>Please turn on JavaScript."
QUIZ = "Which of the boats in the harbour was the first to sail to the island and back in one day"
STORY = (
    "A pilot who had steered the old ferry for thirty years told us that the sea is never the same "
    "on two days, and that he still reads the sky each morning before he trusts any forecast"
)


def encoder():
    return model_files({POOLING: {"pooling_mode_mean_tokens": True}})


def first_night():
    articles = [
        record | {"venue": f"v{number % 3}", "year": 2020 + number % 4}
        for number, record in enumerate(demo_records())
    ]
    archive = gzipped(
        page(FERRY, FERRY_TEXT, *FERRY_LINKS, head="<title>Harbour</title>"),
        page(TIMES, f"<h2>Times</h2>The ferry sails twice a day in the summer.{FOOTER}", FERRY),
        page(CLOSED, "The old pier is to be closed with the first storm of the year.", FERRY),
        page(NEWS, f"{STORY}.{FOOTER}", FERRY, "https://harbour.example/old", PRIVATE),
        page("https://mirror.example/today", f"{STORY} at all.{FOOTER}", FERRY),
        page(SHOP, SHOP_TEXT, FERRY),
        page(f"{SHOP}?utm_source=x", SHOP_TEXT),
        page(PRIVATE, "A wombat sleeps under the porch of the house with the red door.", SHOP),
        redirect("https://harbour.example/old", TIMES),
    )
    return {
        "articles.jsonl": jsonl(articles),
        "records.jsonl": jsonl(_records()) + b"{broken\n",
        "night1.warc.gz": archive,
        "links.csv": f"source,target,weight\nsun,moon,2.5\ntea,{SHOP},4\nmoon,nowhere,0.5\n",
    }


def _records():
    bodies = {
        "de": "Die Kinder spielen jeden Nachmittag in den alten Häusern der kleinen Stadt.",
        "fr": (
            "Le matin, nous prenons un café sur la terrasse et nous regardons passer les bateaux."
        ),
        "ru": "Каждое утро мы пьём чай на кухне и смотрим, как над рекой встаёт солнце.",
        "zh": "我们每天早上在北京的公园里散步，然后一起喝茶。",
        "private": "A quokka lives on the island, and that is to be kept a secret.",
        "short": "Too short.",
        "quoting": f"{QUIZ}? That was asked of all the children.",
    }
    reviews = [
        {
            "id": "review",
            "url": "https://tea.example/reviews/1",
            "date": DAY_1,
            "text": "This is the best cup of tea that I have had all year.",
            "stars": 5,
            "price": 2.5,
            "organic": True,
            "tags": ["green", "loose"],
            "shop": {"city": "Oslo", "floor": 2},
            "code": 7,
        },
        {"id": "spam", "text": "Buy the tea and be happy with that.", "stars": 0, "code": "x"},
    ]
    return [{"id": id, "text": text} for id, text in bodies.items()] + reviews


def second_night():
    moon = next(record for record in demo_records() if record["id"] == "moon")
    archive = gzipped(
        response(FERRY, "Down for repairs.", "text/plain", date=DAY_2),
        revisit(FERRY, DAY_3, html(FERRY_TEXT, *FERRY_LINKS, head="<title>Harbour</title>")),
        revisit("https://harbour.example/summer", DAY_2, record_of=(TIMES, DAY_1)),
        response(CLOSED, status=410, date=DAY_2),
    )
    update = moon | {"text": moon["text"] + " Twelve people have walked on it."}
    return {"night2.warc.gz": archive, "update.jsonl": jsonl([update])}


def third_night():
    return {"late.jsonl": jsonl([{"id": "late", "text": "The last ferry of the day has tea."}])}


def lists():
    """What a run is given beside its input."""
    items = [{"id": "q1", "question": QUIZ}, {"id": "q1", "question": f"{QUIZ} in the winter"}]
    return {
        "delete.txt": "private\n",
        "block.txt": "host:private.example\nprefix:https://tea.example/drafts/\nunseen\n",
        "quiz.jsonl": jsonl(items),
    }


def many_records():
    """Enough for lists of several blocks, and one record whose file has a list of checksums.

    Parquet compresses each of its 64 equal fields anew, and xz stores them once.
    """
    noise = random.Random(1).randbytes(17_000).hex()
    wide = {"id": "wide", "text": "w0 w1"} | {f"f{number}": noise for number in range(64)}
    records = texts(*(f"{each['text']} y{each['y']}" for each in labelled(count=300)))
    return {"records.jsonl": jsonl(records), "wide.jsonl": jsonl([wide])}


def for_models():
    examples = [
        ("a cup of green tea", "drink", ["hot"], 1),
        ("tea and coffee with milk", "drink", ["hot", "white"], 2),
        ("coffee from a tall pot", "drink", ["hot"], 2.5),
        ("the moon and the sun", "sky", ["hot", "white"], 8),
        ("a full moon at night", "sky", ["white"], 9),
        ("the sun rises", "sky", ["hot"], 7),
    ]
    names = ("text", "label", "tags", "height")
    return {
        "labelled.jsonl": jsonl(dict(zip(names, each, strict=True)) for each in examples),
        "tagged.conll": "Ann B-per\nlives O\nin O\nOslo B-loc\n\nBob B-per\nleft O\nRome B-loc\n",
        "vectors.txt": "4 3\ntea 1 0 0\ncoffee 0.6 0.8 0\nmoon 0 0 1\nsun 0.28 0 0.96\n",
        "model.arpa": (
            "\\data\\\nngram 1=5\nngram 2=3\n\n"
            "\\1-grams:\n-1.5\t<unk>\n-99\t<s>\t-0.3\n-0.7\t</s>\n"
            "-0.4\tthe\t-0.2\n-0.6\ttea\t-0.1\n\n"
            "\\2-grams:\n-0.2\t<s> the\n-0.3\tthe tea\n-0.25\ttea </s>\n\n\\end\\\n"
        ),
    }
