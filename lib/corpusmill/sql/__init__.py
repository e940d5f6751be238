"""What does SQL say of a snapshot? A statement goes in, and Arrow rows come out.

DuckDB runs it (`query`) over the views that subjects declare (`resolve`), reading through the
checked reader (`dataset`). `results` writes rows to files, and `diff` compares two snapshots.
`addresses` and `exemplars` serve the export of documents, in `jobs`.
"""
