"""The Python API. Results are the plain values that the command line prints with `--json`."""
