"""A plug-in with one of each hook. The entry point in `pyproject.toml` names `SUBJECT`."""

from corpusmill.plugins import Subject
from corpusmill_example import fortunes, reading_time, shouting, social

SUBJECT = Subject(
    stages=(reading_time.STAGE,),
    formats=(fortunes.FORMAT,),
    tokenizers=(social.TOKENIZER,),
    filters=(shouting.FILTER,),
)
