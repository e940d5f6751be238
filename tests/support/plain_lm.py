"""Each smoothing method as its formula reads, on tuples of words."""

from collections import Counter, defaultdict

START, END, UNKNOWN = ("<s>",), ("</s>",), ("<unk>",)
"""Tuples, which no word equals."""


class PlainModel:
    def __init__(
        self,
        sentences,
        order,
        smoothing="modified-kneser-ney",
        discount=0.75,
        weights=(),
        gamma=10.0,
        min_counts=(),
        max_vocabulary=None,
    ):
        self.order, self.smoothing, self.discount = order, smoothing, discount
        self.weights, self.gamma = [0, *weights][-order - 1 :], gamma
        self.least = {n: [1, *min_counts[:n]][-1] for n in range(1, order + 1)}
        occurring = Counter(word for sentence in sentences for word in sentence)
        ranked = sorted(occurring, key=lambda word: (-occurring[word], word.encode()))
        self.words = {w for w in ranked[:max_vocabulary] if occurring[w] >= self.least[1]}
        self.least[1] = 0
        self.raw = Counter(
            marked[start:stop]
            for marked in map(self.marked, sentences)
            for stop in range(2, len(marked) + 1)
            for start in range(max(stop - order, 0), stop)
        )
        before = Counter(ngram[1:] for ngram in self.raw)
        self.followers = defaultdict(dict)
        for ngram, count in self.raw.items():
            continued = "kneser" in smoothing and len(ngram) < order and ngram[0] != START
            self.followers[ngram[:-1]][ngram[-1]] = before[ngram] if continued else count
        self.discounts = {n: self._discounts(n) for n in range(1, order + 1)}

    def marked(self, sentence):
        return (START, *(word if word in self.words else UNKNOWN for word in sentence), END)

    def _discounts(self, order):
        if self.smoothing != "modified-kneser-ney":
            return [self.discount if self.smoothing in ("kneser-ney", "absolute") else 0] * 3
        n = Counter(c for h, f in self.followers.items() if len(h) == order - 1 for c in f.values())
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) > 0:
                return found
        return [0.5, 1, 1.5]

    def prob(self, history, word):
        """A word of None gets the uniform share."""
        prob = 1 / (len(self.words) + 2)
        for n in range(1, min(self.order, len(history) + 1) + 1):
            context = tuple(history[len(history) - n + 1 :])
            if not (followers := self.followers.get(context)):
                continue
            total, share = sum(followers.values()), 1
            if self.smoothing == "interpolated":
                given = len(self.weights) > 1
                share = (
                    self.weights[n] / sum(self.weights[: n + 1])
                    if given
                    else total / (total + self.gamma)
                )
            own = {
                other: share * (count - self.discounts[n][min(count, 3) - 1]) / total
                for other, count in followers.items()
                if self.raw[*context, other] >= self.least[n]
            }
            prob = own.get(word, 0) + max(1 - sum(own.values()), 0) * prob
        return prob

    def probs(self, sentence, only_uniform=False):
        marked = [None if only_uniform and w == UNKNOWN else w for w in self.marked(sentence)]
        return [self.prob(marked[:at], marked[at]) for at in range(1, len(marked))]
