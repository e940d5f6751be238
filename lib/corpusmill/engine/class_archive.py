"""Archiving the classes that a local Spark loads for a map and a shuffle."""

import os
from contextlib import closing
from pathlib import Path

from corpusmill.engine.java import Java, class_archive
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_properties import QUICK_START, launch_properties
from corpusmill.engine.start import open_executor
from corpusmill.errors import CorpusmillError


def archive_classes() -> Path:
    """Make the archive unless it exists. Java maps it, and spares parsing and verifying."""
    archive, settings = class_archive(), SparkSettings()
    if archive.exists():
        return archive
    archive.parent.mkdir(parents=True, exist_ok=True)
    for outdated in archive.parent.glob("*.jsa*"):
        outdated.unlink()
    unfinished = archive.with_suffix(".jsa-unfinished")
    properties = launch_properties(
        settings, f'{QUICK_START} "-XX:ArchiveClassesAtExit={unfinished}"'
    )
    with closing(Java(properties)) as java, open_executor(settings, java) as executor:
        executor.shuffle(lambda item: [(item, b"")], range(2), lambda _, got: len(list(got)), 2)
    if not unfinished.exists():
        raise CorpusmillError("this Java made no archive of classes. Builds work without one.")
    with unfinished.open("rb") as file:
        os.fsync(file.fileno())
    return unfinished.replace(archive)
