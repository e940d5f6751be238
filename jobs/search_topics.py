"""Write a TREC run for a file of topics. Takes the arguments of `corpusmill batch`."""

from corpusmill.cli.evaluation import batch_job

batch_job()
