"""Write the documents of a root. Takes the arguments of `corpusmill export`."""

from corpusmill.cli.exports import export

export()
