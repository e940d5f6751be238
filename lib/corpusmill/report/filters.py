"""The section on filters: what each rule took, with examples and the spread of its signal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, columns_of, to_numpy
from corpusmill.corpus.fields.catalog import Field, fields_of
from corpusmill.corpus.kept import FILTER_STAGE, counts_of
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, DROPPED, MASKED_LINES
from corpusmill.curation.condition import Condition
from corpusmill.curation.evidence import Evidence
from corpusmill.curation.rules import rules_of
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import LINE_COUNTS, OVERLAPS
from corpusmill.curation.views import masked_lines_of
from corpusmill.pipeline.settings import Settings
from corpusmill.report import charts
from corpusmill.report.samples import sample_segments
from corpusmill.report.sections import Card, Picture, Section, number, shortened
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

_SAMPLED_SEGMENTS, _SEGMENTS_FOR_EXAMPLES = 8, 200
_EXAMPLES, _BINS = 5, 40


def filters_section(snapshot: Snapshot) -> Section:
    section = Section("What the filters took")
    if FILTER_STAGE not in snapshot.stages:
        return section
    counts, tables = counts_of(snapshot), snapshot.tables_with(FILTER_STAGE)
    kept, dropped = counts["documents"], counts["records"]["dropped"]
    note = "A document counts under the first rule that it fails."
    outcomes = [("kept", kept), *counts["dropped"].items()]
    section.add_ranking("Documents by rule", ("Rule", "Documents"), outcomes, note)
    section.add_ranking("Masked lines by rule", ("Rule", "Lines"), counts["masked_lines"].items())
    if dropped > kept > 0:
        section.warnings.append(f"The filters drop {dropped:,} of {kept + dropped:,} documents.")

    sampled, is_sample = sample_segments(tables, DOCUMENTS, _SAMPLED_SEGMENTS)
    rules = [*counts["dropped"], *counts["masked_lines"]]
    pictures = _histograms(snapshot, sampled, rules)
    sample = " The histogram is of a sample." if is_sample else ""
    examples = _dropped_examples(sample_segments(tables, DROPPED, _SEGMENTS_FOR_EXAMPLES)[0])
    for rule, count in counts["dropped"].items():
        note = f"Documents dropped: {count:,}.{sample if rule in pictures else ''}"
        section.cards.append(Card(rule, note, pictures.get(rule), examples=examples[rule]))
    lines = _masked_examples(sample_segments(tables, MASKED_LINES, _SAMPLED_SEGMENTS)[0])
    for rule, count in counts["masked_lines"].items():
        commonest = lines[rule].most_common(_EXAMPLES)
        shown = [(f"{times:,} ×", shortened(text)) for text, times in commonest]
        note = f"Lines masked: {count:,}.{' The rest is of a sample.' if sample else ''}"
        section.cards.append(Card(rule, note, pictures.get(rule), examples=shown))
    return section


def _dropped_examples(segments: Sequence[Segment]) -> dict[str, list[tuple[str, str]]]:
    examples = defaultdict[str, list[tuple[str, str]]](list)
    for segment in segments:
        dropped = segment.dropped_rows()
        for rule in dropped["rule"].unique().to_pylist():
            of_rule = dropped.filter(pc.equal(dropped["rule"], rule))
            wanted = of_rule[: _EXAMPLES - len(examples[rule])].to_pylist()
            examples[rule] += [_example(segment, drop) for drop in wanted]
    return examples


def _example(segment: Segment, drop: Json) -> tuple[str, str]:
    (document,) = segment[DOCUMENTS].slice(drop["row"], drop["row"] + 1, ["id", "text"]).to_pylist()
    heading = shortened(document["id"])
    if drop["detail"]:
        heading += f" ({shortened(drop['detail'])})"
    elif drop["value"] is not None:
        heading += f" ({shortened(number(drop['value']))})"
    return heading, shortened(" ".join(document["text"][:1000].split()))


def _masked_examples(segments: Sequence[Segment]) -> dict[str, Counter[str]]:
    lines = defaultdict[str, Counter[str]](Counter)
    for segment in segments:
        counted = masked_lines_of(segment).group_by(["rule", "text"]).aggregate([([], "count_all")])
        for rule, text, times in zip(*counted.to_pydict().values(), strict=True):
            lines[rule][text.strip()] += times
    return lines


def _histograms(
    snapshot: Snapshot, segments: Sequence[Segment], rules: list[str]
) -> dict[str, Picture]:
    settings = Settings(snapshot.manifest(FILTER_STAGE).cache_key["settings"])[FilterSettings]
    thresholds = {rule.name: rule.threshold for rule in rules_of(settings)}
    thresholds["repeated_lines"] = settings.repeated_lines
    samples = defaultdict[tuple[str, str], list[Array]](list)
    for segment in segments:
        for rule, signal, values in _signals(segment, settings, fields_of(snapshot)):
            samples[rule, signal].append(values[np.isfinite(values)])
    return {
        rule: _histogram(signal, np.concatenate(values), thresholds.get(rule))
        for (rule, signal), values in samples.items()
        if rule in rules and any(map(len, values))
    }


def _signals(
    segment: Segment, settings: FilterSettings, fields: list[Field]
) -> Iterator[tuple[str, str, Array]]:
    """Each rule with the name and the values of its signal. That of `where` is its first number."""
    evidence, judged = Evidence(segment, settings, fields), segment.unfiltered_live()
    for rule in rules_of(settings):
        yield rule.name, rule.signal, evidence.values(rule)[judged & evidence.scopes.of(rule.name)]
    yield "repeated_lines", "documents with the line", segment[LINE_COUNTS].array("documents")
    yield "exclude_overlap", "shared runs", segment[OVERLAPS].array("runs")
    if settings.where:
        named = evidence.named_in(Condition.parse(settings.where))
        for name, values in columns_of(*(table.flatten() for table in named)).items():
            if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
                numbers = values.cast(pa.float64(), safe=False).fill_null(np.nan)
                yield "where", name, to_numpy(numbers)[judged]
                break


def _histogram(signal: str, values: Array, threshold: float | None) -> Picture:
    """Draw a range that spans the threshold. Each outer bin also takes the hundredth beyond it."""
    low, high = np.quantile(values, [0.01, 0.99])
    if threshold is not None:
        low, high = min(low, threshold), max(high, 1.1 * threshold)
    is_wide = low >= 0 and high > 100 * max(low, 1)
    edges = np.histogram_bin_edges([low, high], _BINS)
    if is_wide:
        edges = np.geomspace(max(low, 1), high, _BINS + 1)
    counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
    alt_text = f"A histogram of {signal}, whose median is {number(float(np.median(values)))}."
    label = signal if threshold is None else f"{signal}; the threshold is {threshold:g}"
    return charts.histogram(edges, counts, shortened(label), "Count", alt_text, is_wide, threshold)
