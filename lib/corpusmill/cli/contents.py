"""The commands: the module of each, their sections in `--help`, and their examples."""

import copy
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

import click

MODULES = {
    "build": ("demo", "build", "refresh"),
    "doctor": ("doctor", "prepare"),
    "corpus": ("status", "rejects", "tables", "report"),
    "sql": ("sql", "diff"),
    "exports": ("export",),
    "search": ("search", "count", "related"),
    "evaluation": ("eval", "batch"),
    "index": ("term", "top", "keywords", "analyze"),
    "graph": ("ranks", "degrees", "impact"),
    "lm": ("ngram", "lm"),
    "vectors": (
        "ppmi",
        "similar",
        "similarity",
        "analogy",
        "eval-vectors",
        "plot-words",
        "import-vectors",
    ),
    "classify": ("classify", "regress", "tag"),
    "maintenance": ("check-run", "verify", "rollback", "gc", "migrate"),
}
"""The names of the `COMMANDS` in each module of this package."""
_MODULE_OF = {name: module for module, names in MODULES.items() for name in names}


def _model_examples(group: str, training: str, test_file: str) -> dict[str, str]:
    return {
        group: f"train {training}",
        f"{group} train": training,
        f"{group} eval": f"MODEL {test_file}",
        f"{group} predict": 'MODEL "Some text"',
        f"{group} describe": "MODEL",
    }


CONTENTS = {
    "Build": {
        "demo": "--out demo",
        "build": "crawl/ --out ROOT",
        "refresh": "ROOT day2/ --delete gone.txt",
        "doctor": "",
        "prepare": "",
    },
    "Look at a root": {
        "status": "ROOT",
        "diff": "ROOT --output changes.json",
        "report": "ROOT --output report.html",
        "sql": 'ROOT "SELECT term, df FROM idf ORDER BY df DESC LIMIT 5"',
        "tables": "ROOT --json",
        "rejects": "ROOT --last-run",
        "export": "ROOT matrix --output tfidf.npz",
    },
    "Search and terms": {
        "search": 'ROOT "ocean tides" -k 5',
        "count": 'ROOT "goes around the sun" --places 5',
        "related": "ROOT tea --by cosine",
        "batch": "ROOT --topics queries.jsonl --output bm25.run",
        "eval": "ROOT --topics queries.jsonl --qrels qrels.tsv",
        "term": "ROOT whales",
        "top": "ROOT --by information",
        "keywords": "ROOT tea",
        "analyze": '"The U.S.A.\'s cafés"',
    },
    "Links": {"ranks": "ROOT --by authority", "degrees": "ROOT", "impact": "ROOT --year 2020"},
    "Language models": {
        "ngram": 'ROOT "around the sun"',
        "lm": "perplexity ROOT test.txt",
        "lm describe": "ROOT",
        "lm sentence": 'ROOT "The cat sat"',
        "lm perplexity": "ROOT test.txt",
        "lm next": 'ROOT "around the"',
        "lm generate": "ROOT --prefix The --seed 7",
        "lm top": "ROOT --order 3",
        "lm score": "ROOT crawl/ --output scored/ --split",
        "lm import": "other.arpa.gz --out MODEL",
    },
    "Word vectors": {
        "ppmi": "ROOT solar system",
        "similar": "ROOT tea --vectors svd",
        "similarity": "ROOT tea coffee",
        "analogy": "ROOT man woman king",
        "eval-vectors": "ROOT wordsim353.tsv",
        "plot-words": "ROOT tea coffee moon --output words.png",
        "import-vectors": "glove.txt --out FOLDER",
    },
    "Linear models": {
        **_model_examples("classify", "labelled.csv --label topic --out MODEL", "test.csv"),
        **_model_examples("regress", "rated.csv --target stars --out MODEL", "test.csv"),
        **_model_examples("tag", "train.conllu --out MODEL", "test.conllu"),
    },
    "Upkeep": {
        "check-run": "ROOT nightly-42",
        "verify": "ROOT --rebuild",
        "rollback": "ROOT",
        "gc": "ROOT --dry-run",
        "migrate": "ROOT",
    },
}
EXAMPLES = {
    path: f"corpusmill {path} {example}".strip()
    for commands in CONTENTS.values()
    for path, example in commands.items()
}


class LazyCommands(Mapping[str, click.Command]):
    """The commands by name. A module is imported only when one of its commands is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        return commands_in(_MODULE_OF[name])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULE_OF)

    def __len__(self) -> int:
        return len(_MODULE_OF)


@cache
def commands_in(module: str) -> dict[str, click.Command]:
    commands = import_module(f"corpusmill.cli.{module}").COMMANDS
    return {command.name: _with_example(command) for command in commands}


class Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, paths in CONTENTS.items():
            names = [path for path in paths if path in self.commands]
            with formatter.section(title):
                formatter.write_dl([(n, self.commands[n].get_short_help_str(200)) for n in names])


def _with_example(command: click.Command, parent: str = "") -> click.Command:
    """Return a copy of the command with its example, since groups share some commands."""
    path = f"{parent} {command.name}".strip()
    shown = copy.copy(command)
    shown.epilog = f"\b\nExample:\n  {EXAMPLES[path]}"
    if isinstance(shown, click.Group):
        shown.commands = {name: _with_example(own, path) for name, own in shown.commands.items()}
    return shown
