"""How well does a system rank? Topics, judgments (qrels) and runs go in, and measures come out.

`batch` makes a run from an index, `scoring` measures a run against the qrels, and `systems`
compares several. The measures are those of trec_eval, with a few more. `tuning` chooses settings
from a `grid`, and `reranking` reorders a run's top. `in_memory` reads tables and dicts, and
`frames` makes DataFrames.
"""
