"""Measures by name: those of ir-measures, and those that it lacks or defines otherwise."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter, methodcaller
from typing import Any

import ir_measures

from corpusmill.errors import InputError
from corpusmill.evaluation.judged_ranking import RECALL_LEVELS, JudgedRanking

STANDARD = (
    *("AP", "nDCG@10", "RR", "P@10", "R@100", "nDCG", "Rprec", "SetP", "SetR", "SetF"),
    *(f"IPrec@{level}" for level in RECALL_LEVELS),
    *("IAP", "tp", "fp", "fn", "tn", "accuracy", "AUC"),
)

Values = dict[str, float | None]
_Measure = Callable[[JudgedRanking], float | None]

_BUILT_IN: dict[str, _Measure] = {
    **{name: attrgetter(name) for name in ("tp", "fp", "fn", "tn", "accuracy")},
    "IAP": attrgetter("eleven_point_average"),
    "AUC": attrgetter("roc_area"),
    "F": methodcaller("f", 0.5),
    # ir-measures gives 0 for these where a topic has no results.
    "NumRel": attrgetter("relevant"),
    "NumQ": lambda _: 1,
}
_COUNT = re.compile(r"(tp|fp|fn|tn|Num\w+)\b")
_FRACTION = r"(0?\.\d+|0|1(?:\.0*)?)"
_LIBRARY = ir_measures.providers.FallbackProvider(
    [ir_measures.pytrec_eval, ir_measures.judged, ir_measures.msmarco]
)


class Measures:
    """The measures that were asked for. No name, or `all`, stands for the standard set."""

    def __init__(self, names: Iterable[str]) -> None:
        given = [_canonical_name(name) for name in names] or ["all"]
        expanded = (one for name in given for one in (STANDARD if name == "all" else [name]))
        self.names = list(dict.fromkeys(expanded))
        self._built_in = {name: own for name in self.names if (own := _built_in(name))}
        self._from_library = {n: _from_library(n) for n in self.names if n not in self._built_in}

    def for_topic(
        self, ranked: Sequence[str], judged: Mapping[str, int], ranking: JudgedRanking
    ) -> Values:
        found: dict[Any, float] = {}
        if ranked and self._from_library:
            # trec_eval cannot take a topic whose grades are all negative.
            grades = dict(judged) if max(judged.values()) >= 0 else dict.fromkeys(judged, 0)
            # Without ties, every provider sees the order that our own measures do.
            run = {name: float(len(ranked) - at) for at, name in enumerate(ranked)}
            # Measures with different parameters can disturb one another within one call.
            for group in _grouped_by_parameters(self._from_library.values()):
                metrics = _LIBRARY.iter_calc(group, {"q": grades}, {"q": run})
                found |= {metric.measure: metric.value for metric in metrics}
        values: Values = {name: own(ranking) for name, own in self._built_in.items()}
        for name, measure in self._from_library.items():
            value = found.get(measure, 0)
            values[name] = int(value) if is_count(name) else float(value)
        return {name: values[name] for name in self.names}

    def summary(self, topics: Sequence[Values]) -> Values:
        """Counts are summed, and the rest averaged. A measure that a topic lacks has no summary."""
        summary: Values = dict.fromkeys(self.names)
        for name in self.names:
            known = [value for topic in topics if (value := topic[name]) is not None]
            if len(known) == len(topics):
                summary[name] = sum(known) if is_count(name) else sum(known) / len(known)
        return summary


def is_count(name: str) -> bool:
    return bool(_COUNT.match(name))


def _grouped_by_parameters(measures: Iterable[Any]) -> Iterable[list[Any]]:
    groups: dict[str, list[Any]] = {}
    for measure in dict.fromkeys(measures):
        parameters = {key: value for key, value in measure.params.items() if key != "cutoff"}
        groups.setdefault(repr(parameters), []).append(measure)
    return groups.values()


def _canonical_name(name: str) -> str:
    """Return the name without spaces, and with the usual capitals."""
    names = (*reversed(ir_measures.measures.registry), *_BUILT_IN, "all")
    known = {one.lower(): one for one in names}
    known |= {"ndcg": "nDCG", "bpref": "Bpref", "rprec": "Rprec"}
    return re.sub(r"^\w+", lambda word: known.get(word[0].lower(), word[0]), name.replace(" ", ""))


def _built_in(name: str) -> _Measure | None:
    if level := re.fullmatch(f"IPrec@{_FRACTION}", name):
        return methodcaller("interpolated_precision", float(level[1]))
    if cut := re.fullmatch(r"([^@]+)@([1-9]\d{0,8})", name):
        whole = _built_in(cut[1])
        return (lambda ranking: whole(ranking.at(int(cut[2])))) if whole else None
    if weighted := re.fullmatch(rf"F\(alpha={_FRACTION}\)", name):
        return methodcaller("f", float(weighted[1]))
    return _BUILT_IN.get(name)


def _from_library(name: str) -> Any:
    with suppress(ValueError, NameError, AssertionError, KeyError, TypeError):
        measure = ir_measures.parse_measure(name)
        in_range = all(0 < measure.params.get(key, 1) < 10**9 for key in ("cutoff", "rel"))
        if in_range and measure.NAME != "IPrec" and _LIBRARY.supports(measure):
            list(_LIBRARY.iter_calc([measure], {"q": {"d": 1}}, {"q": {"d": 1.0}}))  # or fail now
            return measure
    raise InputError(
        f"unknown measure {name!r}. Measures are written like AP, nDCG@10, RR, P@10, R@100, "
        "P(rel=2)@5, Bpref, IPrec@0.5, F(alpha=0.3)@10, accuracy@10 and AUC."
    )
