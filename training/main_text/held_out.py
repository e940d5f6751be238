"""Cross-validation: each page is extracted by a model that has seen no page of its site."""

from collections.abc import Iterable

from resiliparse.parse.html import HTMLTree

from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.extract import ParsedPage, extract
from corpusmill.ingest.web.page_text.nodes import read_nodes
from training.main_text.examples import examples_of
from training.main_text.fit import fit_model
from training.main_text.pages import Page


def held_out_texts(pages: list[Page], folds: Iterable[int]) -> tuple[list[Page], list[str]]:
    """The pages of these folds, and the main text of each."""
    examples = [(page.fold, example) for page in pages for example in examples_of(page)]
    held_out, texts = [], []
    for fold in folds:
        model = fit_model([example for own, example in examples if own != fold])
        for page in pages:
            if page.fold == fold:
                tree = HTMLTree.parse(page.html)
                held_out.append(page)
                (found,) = extract([ParsedPage(read_nodes(tree), Head(tree))], model)
                texts.append(found.text)
    return held_out, texts
