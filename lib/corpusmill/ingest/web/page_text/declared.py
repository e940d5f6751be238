"""What the model takes from a page's head: its subject, and what kind of page it is."""

from corpusmill.ingest.web.html_head import Head

_DISCUSSIONS = {"DiscussionForumPosting", "QAPage"}
_KINDS = (
    {"Article", "NewsArticle", "BlogPosting"},
    {"Product"},
    _DISCUSSIONS,
    {"CollectionPage", "ItemList"},
)
_SUBJECT_CHARACTERS = 300


def subject_of(head: Head) -> str:
    parts = (head.title, head.metas.get("description") or "")
    return " ".join(part[:_SUBJECT_CHARACTERS] for part in parts)


def is_discussion(head: Head) -> bool:
    return bool(head.types & _DISCUSSIONS)


def kinds_of(head: Head) -> list[bool]:
    """A flag for each kind. Replies, for one, are content in a discussion but not in an article."""
    open_graph = (head.metas.get("og:type") or "").lower()
    is_dated = "article:published_time" in head.metas
    of_schema = [bool(head.types & names) for names in _KINDS]
    return [open_graph == "article", "product" in open_graph, is_dated, *of_schema]
