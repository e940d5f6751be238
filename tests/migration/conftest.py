from importlib.metadata import version

import pytest

_LIBRARIES_OF_FORMAT_1 = {
    "PyStemmer": "3.1.0",
    "ada-url": "4.0.0",
    "mwparserfromhell": "0.7.2",
    "publicsuffixlist": "1.1.2.20261218",
    "resiliparse": "2.1.0",
    "unicode-segmentation-rs": "1.0.1",
    "w3lib": "2.6.0",
}


@pytest.fixture
def libraries_of_format_1(monkeypatch):
    """Cache keys name the versions of the stored roots, whose stages any other makes stale."""
    monkeypatch.setattr(
        "corpusmill.pipeline.cache_keys.version",
        lambda name: _LIBRARIES_OF_FORMAT_1.get(name) or version(name),
    )
    monkeypatch.setattr("unicodedata.unidata_version", "14.0.0")
