"""How is corpusmill called from Python?

In come paths, settings and plain arguments, which are checked here. Out come Arrow tables, and the
dictionaries that `--json` prints. Each subject has a module here, and does the work itself.
"""
