"""Train a classifier on a spreadsheet, and filter a corpus with it."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

Path("labelled.csv").write_text(
    "label,text\n"
    "space,The planet orbits the Sun\n"
    "space,A moon and a comet in the solar system\n"
    "food,Bread is baked from flour\n"
    "food,Tea is a drink made from leaves\n"
)
corpusmill.train_classifier("labelled.csv", "label", "classifier", spark=False)

model = corpusmill.open_model("classifier")
print(model.predict("A comet near the Sun")["label"])
summary = model.predict_corpus(ARTICLES, "on-space", keep="space", min_probability=0.8, spark=False)
print(f"kept {summary['kept']} of {summary['documents']}")
