"""Files of a root: Parquet tables, manifests, snapshots and run records."""
