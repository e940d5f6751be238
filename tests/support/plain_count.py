"""Counting a phrase by scanning the text of every body, without the index or the stored tokens."""

import random

from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words


class PlainCount:
    def __init__(self, bodies, text=None):
        self.text = text or TextSettings()
        # Bytes, since one wide character would make a whole string wide, and its scan slow.
        self.joined = {id: self._joined(body) for id, body in sorted(bodies.items())}

    @classmethod
    def of(cls, corpus):
        settings = corpus.status()["settings"].items()
        text = {key.removeprefix("text."): v for key, v in settings if key.startswith("text.")}
        rows = corpus.sql("SELECT id, text FROM documents").to_pylist()
        return cls({row["id"]: row["text"] for row in rows}, TextSettings(**text))

    def words(self, text):
        return words(text, self.text)

    def _joined(self, text):
        return " ".join(["", *self.words(text), ""]).encode()

    def _offsets(self, phrase):
        wanted = self._joined(phrase)
        for id, body in self.joined.items():
            at = -1
            while (at := body.find(wanted, at + 1)) >= 0:
                yield id, at

    def count(self, phrase):
        ids = [id for id, _ in self._offsets(phrase)]
        return {"count": len(ids), "documents": len(set(ids))}

    def places(self, phrase):
        return [(id, self.joined[id].count(b" ", 0, at)) for id, at in self._offsets(phrase)]

    def seeded_phrases(self, count, longest=50):
        """Runs of words from the bodies, short ones more often. Every fifth has a word replaced."""
        draw, phrases = random.Random(1), []
        bodies = [body for body in self.joined.values() if body.strip()]
        while len(phrases) < count:
            body = draw.choice(bodies).decode().strip(" ").split(" ")
            length = min(draw.randint(1, draw.choice([5, longest])), len(body))
            start = draw.randint(0, len(body) - length)
            phrase = body[start : start + length]
            if len(phrases) % 5 == 4:
                phrase[draw.randrange(length)] = draw.choice(body)
            phrases.append(" ".join(phrase))
        return phrases
