"""How well does a system rank? Topics, judgments (qrels) and runs go in, and measures come out.

`topics`, `qrels` and `run_files` read those from files, or through `in_memory` from tables and
dicts. `batch` makes a run from an index, and `reranking` reorders its top. `scoring` measures a
run against the qrels as trec_eval does, and `tuning` chooses settings from a `grid`. `systems`
compares `model_runs` and `given_runs`. `frames` and `plots` show the results.

`word_vectors` scores word vectors instead, on the test sets that `word_judgments` reads.
"""
