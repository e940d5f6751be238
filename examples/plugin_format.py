"""Read the input format of `plugin/`. First: pip install examples/plugin"""

from pathlib import Path

import corpusmill

Path("sayings.fortune").write_text("Haste makes waste.\n%\nStill waters\nrun deep.\n%\n")
corpusmill.build("sayings.fortune", "format-root", stages="idf", spark=False)

print([hit["id"] for hit in corpusmill.open("format-root").search("deep water")])
