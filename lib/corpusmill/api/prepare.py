"""Doing once, for an installation, what each build would otherwise do as it starts."""

import compileall
import logging

from corpusmill.engine.class_archive import archive_classes
from corpusmill.engine.spark_session import require_pyspark
from corpusmill.errors import CorpusmillError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.kernels import installed
from corpusmill.kernels.precompile import precompile
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def prepare_installation() -> Json:
    """An installation without Java or Spark, as for queries alone, archives no classes."""
    with failures_of_writing("this installation"):
        precompile()
        # Not every installer writes bytecode, and PYTHONDONTWRITEBYTECODE keeps a run from it.
        compileall.compile_dir(installed.PACKAGE, quiet=2)
        classes = None
        try:
            require_pyspark()
            classes = str(archive_classes())
        except CorpusmillError as error:
            log.warning("Spark's classes are not archived: %s", error)
    return {"kernels": str(installed.folder()), "classes": classes}
