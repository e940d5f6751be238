"""Make a model of an ARPA file. Takes the arguments of `corpusmill lm import`."""

from corpusmill.cli.lm import import_arpa

import_arpa()
