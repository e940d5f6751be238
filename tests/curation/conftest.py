import pytest


@pytest.fixture
def filtered(root):
    """Builds the root from records, with the settings of `filters` that are given."""

    def build(records, stages="idf", **filters):
        root.build({"a.jsonl": records}, stages, settings={"filters": filters})
        return root.open()

    return build
