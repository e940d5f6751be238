"""Records of few words with a skewed distribution, and what queries may ask of them."""

WORDS = ["the", "tea", "of", "running", "runs", "cup", *(f"w{n}" for n in range(60))]
WEIGHTS = [None, {"title": 3, "body": 0.5, "author": 1}, {"title": 1}, {"body": 1, "anchor": 2}]


def text(draw, most, least=0):
    weights = [1 / rank**1.3 for rank in range(1, len(WORDS) + 1)]
    return " ".join(draw.choices(WORDS, weights, k=draw.randint(least, most)))


def record(draw, number):
    links = [{"target": f"d{int(draw.paretovariate(0.3))}", "anchor": text(draw, 3)}]
    fields = {"text": text(draw, 40, 1), "title": text(draw, 4), "author": text(draw, 2)}
    stored = {"url": f"https://h{number % 7}.site{number % 3}.example/", "stars": number % 11}
    return {"id": f"d{number}", "links": links, **fields, **(stored if number % 5 else {})}
