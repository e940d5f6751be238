"""Train or apply a linear model. Takes `classify`, `regress` or `tag`, and then its arguments."""

from corpusmill.cli import main

main()
