"""Checking that topics, judgments, runs and the corpus speak of the same things."""

import logging
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.errors import InputError
from corpusmill.evaluation.ids import a_few
from corpusmill.evaluation.qrels import Qrels
from corpusmill.evaluation.runs import Results
from corpusmill.evaluation.topics import Topics

log = logging.getLogger("corpusmill")


def judged_queries(topics: Topics, qrels: Qrels, allow_missing: bool) -> dict[str, str]:
    """Return the queries of the judged topics, under the ids that the qrels use."""
    listed = {*topics, *filter(None, topics.left_out)}
    spelled = _as_listed(qrels, listed)
    judged = {in_topics: in_qrels for in_qrels, in_topics in spelled.items()}
    missing = [name for name in qrels if spelled[name] not in topics]
    unjudged = [name for name in topics if name not in judged]
    # A topic that could not be read has been reported, and may have lost its id.
    allow_missing |= len(judged.keys() - listed) <= topics.left_out.count("")
    if missing and (not allow_missing or len(missing) == len(qrels)):
        hint = " To score them 0, give --allow-missing-topics." if len(missing) < len(qrels) else ""
        raise InputError(
            f"{len(missing)} of {len(qrels)} judged topics are not among the topics: the qrels "
            f"have {a_few(missing)} and the topics {a_few(unjudged or topics)}. If the qrels "
            f"number the topics 1, 2, 3 in order, give --topic-ids position.{hint}"
        )
    if missing:
        log.warning("judged topics with no query score 0: %d (%s)", len(missing), a_few(missing))
    _note_unjudged(unjudged, "topics")
    return {judged[name]: query for name, query in topics.items() if name in judged}


def _as_listed(qrels: Qrels, listed: set[str]) -> dict[str, str]:
    """Map each judged topic's id to its spelling among the `listed` ids.

    TREC's early topics say 051 where their qrels say 51. Only a full match is trusted.
    """
    if not qrels.keys() <= listed:
        bare = {name.lstrip("0"): name for name in listed}
        wanted = {name.lstrip("0") for name in qrels}
        if (len(bare), len(wanted)) == (len(listed), len(qrels)) and wanted <= bare.keys():
            log.warning("topic ids are matched without their leading zeros")
            return {name: bare[name.lstrip("0")] for name in qrels}
    return {name: name for name in qrels}


def absent_documents(qrels: Qrels, live_ids: Iterable[pa.Array]) -> set[str]:
    """Return the judged documents that the corpus lacks. They stay relevant, as in trec_eval."""
    judged = list(dict.fromkeys(name for grades in qrels.values() for name in grades))
    wanted = pa.array(judged, pa.string())
    absent = set(judged)
    sample: list[str] = []
    for ids in live_ids:
        sample = sample or ids[:5].to_pylist()
        absent.difference_update(ids.filter(pc.is_in(ids, wanted.cast(ids.type))).to_pylist())
    if len(absent) == len(judged):
        raise InputError(
            f"no judged document is in the root: the qrels have {a_few(judged)} and the root "
            f"{a_few(sample) or 'none'}. If its ids are file names, build it with "
            "--set input.strip_extension=true; if they are in another field, set input.id_field."
        )
    if absent:
        log.warning(
            "judgments that match no document of the root: %d of %d (%s)",
            count_judgments(qrels, absent),
            sum(map(len, qrels.values())),
            a_few([name for name in judged if name in absent]),
        )
    return absent


def count_judgments(qrels: Qrels, documents: set[str]) -> int:
    return sum(len(documents.intersection(grades)) for grades in qrels.values())


def check_run(name: str, run: Mapping[str, Results], qrels: Qrels) -> None:
    """Refuse a run without a judged topic, and warn of smaller mismatches."""
    missing = [topic for topic in qrels if topic not in run]
    if len(missing) == len(qrels):
        raise InputError(
            f"no topic of {name} is judged: it has {a_few(run)} and the qrels {a_few(qrels)}"
        )
    if missing:
        log.warning("judged topics not in %s score 0: %d (%s)", name, len(missing), a_few(missing))
    _note_unjudged([topic for topic in run if topic not in qrels], f"topics of {name}")
    common = [topic for topic in qrels if topic in run]
    if all(run[topic].keys().isdisjoint(qrels[topic]) for topic in common):
        ours, theirs = a_few(run[common[0]]), a_few(qrels[common[0]])
        log.warning("no result of %s is judged: it has %s and the qrels %s", name, ours, theirs)


def _note_unjudged(unjudged: list[str], what: str) -> None:
    if unjudged:
        log.warning("unjudged %s are left out: %d (%s)", what, len(unjudged), a_few(unjudged))
