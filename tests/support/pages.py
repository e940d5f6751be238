"""Extracting from markup, without a file around it."""

from resiliparse.parse.html import HTMLTree

from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.extract import extract
from corpusmill.ingest.web.page_text.model import shipped_model


def extracted(markup, html_text="main"):
    tree = HTMLTree.parse(markup)
    return extract(tree, Head(tree), shipped_model() if html_text == "main" else None)


def paragraphs(markup, html_text="main"):
    return extracted(markup, html_text).text.split("\n\n")
