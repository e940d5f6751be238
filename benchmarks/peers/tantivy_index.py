"""`tantivy_index.py INPUT_FOLDER OUTPUT_FOLDER`: an index with stems, positions and stored text.

The writer has a thread and 500 MB for each core. A further thread parses the JSON and feeds them.
"""

import os
import sys
from pathlib import Path

import orjson
import tantivy
from backports import zstd

source, out = map(Path, sys.argv[1:])
schema = tantivy.SchemaBuilder()
schema.add_text_field("id", stored=True, tokenizer_name="raw")
for name in ("title", "text"):
    schema.add_text_field(name, stored=True, tokenizer_name="en_stem")
out.mkdir()
writer = tantivy.Index(schema.build(), str(out)).writer(os.cpu_count() * 500 << 20, os.cpu_count())
for file in sorted(source.iterdir()):
    with (zstd.open if file.suffix == ".zst" else open)(file, "rb") as lines:
        for record in map(orjson.loads, lines):
            title = record.get("title", "")
            writer.add_document(tantivy.Document(id=record["id"], title=title, text=record["text"]))
writer.commit()
writer.wait_merging_threads()
