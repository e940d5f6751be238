"""`classify`, `regress` and `tag`, which share their commands but for `train`."""

import os
from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.api.arguments import OUTPUT_FORMATS
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import config_file, how_many, input_format, spark_options, stacked
from corpusmill.cli.printing import accounting
from corpusmill.errors import InputError
from corpusmill.store.records import Json

_SHOWN_LOSSES, _SHOWN_CLASSES = 8, 20
_multi_label = click.option("--multi-label", is_flag=True, help="A cell may list several labels.")
_FIELD_FLAGS = {"classify": "--label", "regress": "--target", "tag": "--column"}
_EVAL_OPTIONS = {"classify": [_multi_label, input_format], "regress": [input_format], "tag": []}
_training = stacked(
    click.argument("inputs", nargs=-1, required=True, metavar="INPUT..."),
    click.option("--out", required=True, metavar="MODEL", help="A new or empty folder."),
    config_file,
    spark_options,
)


def _classes(scores: Json, what: str) -> Iterator[str]:
    rows = [{what: name, **own} for name, own in scores["classes"].items()]
    for mean in ("micro", "macro"):
        own = {key: scores[f"{mean}_{key}"] for key in ("precision", "recall", "f1")}
        rows.append({what: f"({mean})", **own, "support": None})
    return printing.table(
        [{k: f"{v:.4f}" if isinstance(v, float) else v for k, v in r.items()} for r in rows]
    )


def _evaluation(result: Json) -> Iterator[str]:
    left_out = f", and {result['unlabelled']:,} without a label" if result.get("unlabelled") else ""
    yield f"{result['examples']:,} examples{left_out}."
    if "targets" in result:
        yield from printing.table([{"target": n, **own} for n, own in result["targets"].items()])
        return
    yield f"Accuracy: {result['accuracy']:.4f}"
    if result.get("entities"):
        yield from _classes(result["entities"], "entity")
        return
    yield from _classes(result, "class")
    if "confusion" in result and len(names := result["confusion"]["labels"]) <= _SHOWN_CLASSES:
        yield ""
        rows = zip(names, result["confusion"]["rows"], strict=True)
        yield from printing.table(
            [{"gold \\ predicted": n, **dict(zip(names, r, strict=True))} for n, r in rows]
        )


def _description(model: Json) -> Iterator[str]:
    size = "{model}: {examples:,} examples, {features:,} features.".format_map(model)
    yield printing.escape_control_chars(size)
    losses = model["losses"]
    steps = sorted({*range(0, len(losses), len(losses) // _SHOWN_LOSSES + 1), len(losses) - 1})
    yield "Loss by iteration: " + ", ".join(f"{step}: {losses[step]:.4g}" for step in steps)
    rows = [
        {"output": name, "strongest features": ", ".join(row["feature"] for row in strongest)}
        for name, strongest in model["strongest"].items()
    ]
    yield from printing.table(rows)
    if model["heldout"]:
        yield ""
        yield "Held out:"
        yield from _evaluation(model["heldout"])


def _prediction(result: Json) -> Iterator[str]:
    if "output" in result:
        yield from accounting(result)
    elif "spans" in result:
        yield from printing.table(result["spans"])
    elif "values" in result:
        yield from printing.table([{"target": n, "value": v} for n, v in result["values"].items()])
    else:
        ranked = sorted(result["probabilities"].items(), key=lambda pair: -pair[1])[:_SHOWN_CLASSES]
        yield from printing.table([{"label": name, "probability": p} for name, p in ranked])


@command(_description, "train")
@_training
@click.option("--label", required=True, metavar="FIELD", help="What to learn.")
@_multi_label
@input_format
def train_classifier(**arguments: Any) -> Any:
    """Train logistic regression on labelled documents."""
    return corpusmill.train_classifier(**arguments)


@command(_description, "train")
@_training
@click.option("--target", "targets", required=True, multiple=True, metavar="FIELD")
@input_format
def train_regressor(**arguments: Any) -> Any:
    """Train linear regression on documents with numeric fields."""
    return corpusmill.train_regressor(**arguments)


@command(_description, "train")
@_training
@click.option("--column", help="upos (default), xpos, or a number from 1 (by default the last).")
def train_tagger(**arguments: Any) -> Any:
    """Train a tagger on CoNLL-U or CoNLL files."""
    return corpusmill.train_tagger(**arguments)


@command(_description)
@click.argument("model")
@how_many
def describe(model: str, k: int, settings: Json) -> Any:
    """Show the loss by iteration and the strongest features."""
    return corpusmill.open_model(model, settings=settings).describe(k)


@command(_prediction)
@click.argument("model")
@click.argument("inputs", nargs=-1, required=True, metavar="TEXT | INPUT... | ROOT")
@click.option("--output", metavar="FOLDER", help="For inputs or a root: a new or empty one.")
@click.option("--keep", multiple=True, metavar="LABEL", help="Only documents with this label.")
@click.option("--drop", multiple=True, metavar="LABEL", help="Only documents without it.")
@click.option("--min-probability", type=float, help="From which a label counts; by default 0.5.")
@click.option("--output-format", type=click.Choice(OUTPUT_FORMATS), help="By default parquet.")
@click.option("--ids-only", is_flag=True, help="Write ids and answers, without the fields.")
@input_format
@spark_options
def predict(
    model: str,
    inputs: tuple[str, ...],
    output: str | None,
    min_probability: float | None,
    settings: Json,
    spark: Any,
    **options: Any,
) -> Any:
    """Answer for one text; or with --output for a corpus."""
    given: Json = {key: value for key, value in options.items() if value}
    if min_probability is not None:
        if not given.keys() & {"keep", "drop"}:
            raise InputError("--min-probability needs --keep or --drop")
        given["min_probability"] = min_probability
    if output:
        opened = corpusmill.open_model(model, settings=settings)
        return opened.predict_corpus(inputs, output, spark=spark, **given)
    if given or len(inputs) > 1 or os.path.exists(inputs[0]):
        raise InputError("give one text in quotes; or for files or a root, --output FOLDER")
    return corpusmill.open_model(model, settings=settings).predict(inputs[0])


def _evaluate(kind: str) -> click.Command:
    @command(_evaluation, "eval")
    @click.argument("sources", nargs=-1, metavar="[MODEL INPUT...]")
    @click.option("--gold", metavar="FILE", help="With --predicted, in place of a model.")
    @click.option("--predicted", metavar="FILE", help="Predictions made elsewhere.")
    @click.option(_FIELD_FLAGS[kind], "fields", multiple=True, help="Where those files hold them.")
    @stacked(*_EVAL_OPTIONS[kind])
    def run(
        sources: tuple[str, ...], gold: str | None, predicted: str | None, **options: Any
    ) -> Any:
        """Score a model on labelled files, or predictions against gold labels."""
        if gold and predicted and not sources:
            return corpusmill.score_predictions(kind, gold, predicted, **options)
        if gold or predicted or len(sources) < 2:
            raise InputError("give MODEL and INPUT, or else --gold and --predicted")
        model = corpusmill.open_model(sources[0], settings=options["settings"])
        return model.evaluate(sources[1:], format=options.get("format"), fields=options["fields"])

    return run


def _group(kind: str, train: click.Command, help: str) -> click.Group:
    return click.Group(kind, [train, _evaluate(kind), predict, describe], help=help)


COMMANDS = (
    _group("classify", train_classifier, "Train and apply a classifier of documents."),
    _group("regress", train_regressor, "Train and apply a linear regression on documents."),
    _group("tag", train_tagger, "Train and apply a tagger of parts of speech or entities."),
)
