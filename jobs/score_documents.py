"""Score and filter a corpus. Takes the arguments of `corpusmill lm score`."""

from corpusmill.cli.lm import score

score()
