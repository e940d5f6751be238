"""What the rules in force make of one segment's stored measures."""

from functools import cached_property

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.curation.line_rules import c4_lines, fineweb_signals, left_by_c4
from corpusmill.curation.lines import Columns
from corpusmill.curation.rules import Rule, Scopes
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import LINE_COUNTS, LINES, SIGNALS


class Evidence:
    """C4's signals are those of the lines that it leaves, and so are FineWeb's after it."""

    def __init__(self, segment: Segment, settings: FilterSettings) -> None:
        self._segment, self._settings = segment, settings
        self._stored = segment[SIGNALS].read()
        self.scopes = Scopes(self._stored["language"])
        self._c4_masks, self._of_lines = Columns(), Columns()
        if "c4" in settings.rule_sets:
            self._c4_masks, self._of_lines = c4_lines(self.lines, self.scopes, settings)
        if "fineweb" in settings.rule_sets:
            after_c4 = "c4" in settings.rule_sets
            lines = left_by_c4(self.lines, self._c4_masks) if after_c4 else self.lines
            self._of_lines |= fineweb_signals(lines, len(self._stored), settings.fineweb_short_line)

    @cached_property
    def lines(self) -> Columns:
        names = [name for name in LINES.schema.names if not name.startswith("digest")]
        return dict(
            zip(names, map(to_numpy, self._segment[LINES].read(names).columns), strict=True)
        )

    def values(self, rule: Rule) -> Array:
        """The value that the rule sees in each row."""
        if rule.signal in self._of_lines:
            return self._of_lines[rule.signal]
        return to_numpy(self._stored[rule.signal])

    def masks(self) -> Columns:
        """For each rule that masks lines, those that it does and no earlier one."""
        if not self._settings.repeated_lines:
            return self._c4_masks
        places, documents = map(to_numpy, self._segment[LINE_COUNTS].read().columns)
        repeated = np.zeros(self._segment[LINES].rows, bool)
        repeated[places[documents >= self._settings.repeated_lines]] = True
        later = {rule: masked & ~repeated for rule, masked in self._c4_masks.items()}
        return {"repeated_lines": repeated, **later}
