"""Extracting from markup, without a file around it."""

from resiliparse.parse.html import HTMLTree

from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.extract import ParsedPage, extract
from corpusmill.ingest.web.page_text.model import shipped_model
from corpusmill.ingest.web.page_text.nodes import read_nodes


def extracted(markup, html_text="main"):
    tree = HTMLTree.parse(markup)
    model = shipped_model() if html_text == "main" else None
    return extract([ParsedPage(read_nodes(tree), Head(tree))], model)[0]


def paragraphs(markup, html_text="main"):
    return extracted(markup, html_text).text.split("\n\n")
