"""datatrove's side of `shards`, as a program: from a folder of WARC files to another of shards."""

import os
import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import filters
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.readers import WarcReader
from datatrove.pipeline.writers import JsonlWriter


def main(crawl, folder):
    """FineWeb's steps as its example has them, with a task and a worker for each core.

    Trafilatura keeps repeated text, and has the time to finish every page.
    """
    pipeline = [
        WarcReader(crawl),
        Trafilatura(favour_precision=True, deduplicate=False, timeout=60),
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
        JsonlWriter(f"{folder}/shards", compression=None),
    ]
    cores = len(os.sched_getaffinity(0))
    LocalPipelineExecutor(pipeline, tasks=cores, workers=cores, logging_dir=f"{folder}/logs").run()


if __name__ == "__main__":
    main(*sys.argv[1:])
