"""What does a root hold, and how does it stay consistent when runs fail or race?

Rows come in, and become immutable Parquet files with checksums. Manifests list the files, and a
snapshot names a consistent set of manifests. Rows go out by key or by number, checked as read.
"""
