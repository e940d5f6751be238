"""Train the model that chooses the main text of web pages, and write it into the package.

The data is WCXB's development set (Murrough Foley 2026, CC BY 4.0) and Scrapinghub's article
extraction benchmark (2020, MIT). docs/main-text.md has the layout of the folder.
"""

import argparse
import zipfile
from pathlib import Path

import numpy as np

from corpusmill.ingest.web.page_text.model import MODEL_FILE, Model
from training.main_text.examples import examples_of
from training.main_text.fit import fit_model
from training.main_text.pages import read_pages


def write_model(model: Model, path: Path) -> None:
    """As `np.savez_compressed`, but without the time, so that equal models are equal files."""
    with zipfile.ZipFile(path, "w") as archive:
        for part_name, part in model._asdict().items():
            for name, array in part._asdict().items():
                member = zipfile.ZipInfo(f"{part_name}.{name}.npy")
                member.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(member, "w") as file:
                    np.save(file, array)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of pages, as *.jsonl.zst")
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    options = parser.parse_args()
    pages = read_pages(options.folder)
    if not pages:
        parser.error(f"{options.folder} has no *.jsonl.zst")
    write_model(fit_model([each for page in pages for each in examples_of(page)]), options.output)
    print(f"Trained on {len(pages)} pages. Wrote {options.output}.")


if __name__ == "__main__":
    main()
