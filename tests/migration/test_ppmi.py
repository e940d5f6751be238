"""The release stored PPMI twice, and nothing from which a query could work it out."""

import shutil

import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.formats.answers import FORMATS
from tests.support.roots import stages_that

pytestmark = pytest.mark.usefixtures("libraries_of_format_1")


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FORMATS / "1", tmp_path / "root")


def test_the_second_copy_goes_and_the_vectors_stay_current(in_process, root):
    released = [pq.read_table(file) for file in root.glob("tables/ppmi/*")]
    vectors = set(root.glob("tables/svd_vectors/*"))
    corpusmill.migrate(root)
    for snapshot in (1, 2):
        ppmi = corpusmill.open(root, snapshot=snapshot).table("ppmi")
        (before,) = (rows for rows in released if rows["context"] == ppmi["context"])
        assert ppmi["ppmi"].to_pylist() == pytest.approx(before["ppmi"].to_pylist(), rel=5e-7)
    corpusmill.gc(root, keep=2)
    assert not list(root.glob("tables/ppmi_by_context/*"))
    assert not {"ppmi", "svd"} & set(stages_that("built", corpusmill.refresh(root, stages="svd")))
    assert set(root.glob("tables/svd_vectors/*")) == vectors


def test_with_damaged_counts_a_query_names_the_command(root):
    for file in root.glob("tables/marginals/*"):
        file.write_bytes(file.read_bytes()[::-1])
    assert len(corpusmill.migrate(root)["damaged"]) == 2
    with pytest.raises(corpusmill.InputError, match="--stages ppmi"):
        corpusmill.open(root).ppmi("green", "tea")
