"""A row a feature, and a column a block."""

import numpy as np

from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, STYLE
from corpusmill.ingest.web.page_text.vocabulary import MARK

_ANCESTORS = 4
_LABEL_LENGTH = 30
_LONG_TEXT = 5000
_FAR = 100
_OWN_MARKS = np.array(
    [MARK[name] for name in ("paragraph", "heading", "item", "cell", "byline", "caption", "title")]
)
_COUNTS = slice(block.LINKED, block.CONTROLS + 1)
_SUMMED = [block.LINKED, block.STOPS, block.DIGITS, block.CURRENCIES]
_SUMMED += [block.ON_SUBJECT, block.ELEMENTS, block.IMAGES, block.CONTROLS]


class PageFeatures:
    def __init__(self, blocks, outline, kinds):
        self._kinds = np.array(kinds)
        self._columns, self._outline = np.ascontiguousarray(blocks.T), outline
        self._length = self._columns[block.LENGTH]
        self._prose = np.maximum(self._length - self._columns[block.LINKED] - _LABEL_LENGTH, 0)
        self._held_length, self._held_prose = outline.sums(np.stack([self._length, self._prose]))
        self._all_prose = self._held_prose[0] + 1
        self._ancestors = [outline.leaves[:, PARENT]]
        while len(self._ancestors) < _ANCESTORS:
            self._ancestors.append(outline.table[self._ancestors[-1], PARENT])
        self._style = _numbered(outline.leaves[:, STYLE])
        self._style_length = _sums_by(self._style, self._length)
        self._place = np.arange(len(blocks))
        self._is_heading = (outline.leaves[:, MARKS] & MARK["heading"]) != 0
        self._section = np.cumsum(self._is_heading)
        self._section_length = _sums_by(self._section, self._length)

    def of_markup(self):
        parts = [*self._own(), *self._marks(), *self._groups(), *self._position()]
        parts.append(np.repeat(self._kinds[:, None], len(self._place), axis=1))
        return _stacked(parts)

    def of_beliefs(self, belief):
        outline, length = self._outline, self._length
        mass = belief * length
        held = outline.sums(mass)
        total = held[0] + 1
        of_rows = np.stack([held / self._held_length, held / total])
        running = np.cumsum(mass)
        style_mass = _sums_by(self._style, mass)
        parts = [belief, _neighbours(belief, 2), *(of_rows.take(up, 1) for up in self._ancestors)]
        parts += [style_mass / self._style_length, style_mass / total]
        parts += [_sums_by(self._section, mass) / self._section_length]
        parts += [(running - mass) / total, (total - running) / total]
        parts += [np.full(len(belief), min(total / CERTAIN, _LONG_TEXT))]
        for width in (3, 10):
            parts.append(_windows(mass, width) / (_windows(length, width) + 1))
        parts.append(self._distances((belief > 0.7 * CERTAIN) & (self._prose > _LABEL_LENGTH)))
        for doubt in (CERTAIN // 3, 3 * CERTAIN // 4):
            best = int(np.argmax(held - doubt * self._held_length))
            parts += self._within(best, held[best] / total)
        body = int(np.argmax(np.bincount(self._ancestors[0], mass)))
        parts += [*self._within(body, held[body] / total), self._ancestors[0] == body]
        return _stacked(parts)

    def _own(self):
        columns, length = self._columns, self._length
        digest = _numbered(columns[block.DIGEST])
        first_place = np.full(len(length), len(length))
        np.minimum.at(first_place, digest, self._place)
        is_repeat = first_place[digest] < self._place
        linked = columns[block.LINKED] / length
        style_prose = _sums_by(self._style, self._prose)
        return [
            *(length, self._prose / self._all_prose, columns[block.LAST_KIND]),
            *(columns[_COUNTS] / length, columns[[block.STOPS, block.LINKS, block.IMAGES]]),
            (self._outline.leaves[:, MARKS] & _OWN_MARKS[:, None]) != 0,
            *(np.bincount(digest)[digest], is_repeat, np.bincount(self._style)[self._style]),
            *(style_prose / self._all_prose, style_prose / self._style_length),
            _sums_by(self._style, columns[block.LINKED]) / self._style_length,
            *(_neighbours(length, 2), _neighbours(linked, 1), _neighbours(self._is_heading, 1)),
            _sums_by(self._section, self._prose),
            _sums_by(self._section, columns[block.LINKED]) / self._section_length,
            _windows(self._prose, 5),
            _windows(columns[block.LINKED], 5) / (_windows(length, 5) + 1),
        ]

    def _marks(self):
        weight = self._held_prose + self._held_length / 8
        shares = np.append(2 - weight / weight[0], 0).astype(np.float32)
        return [shares.take(self._outline.nearest(*MARK.values()))]

    def _groups(self):
        table, length = self._outline.table, self._held_length
        kind = _numbered(table[:, STYLE] ^ table[:, PARENT] << 32)
        of_rows = np.concatenate(
            [
                self._outline.sums(self._columns[_SUMMED]) / length,
                [self._held_prose / self._all_prose, self._held_prose / length],
                [table[:, END] - table[:, FIRST], np.bincount(kind)[kind]],
            ],
            dtype=np.float32,
        )
        parts = [of_rows.take(up, 1) for up in self._ancestors[:2]]
        parts += [of_rows[[0, 4, -4, -3, -1]].take(up, 1) for up in self._ancestors[2:]]
        parent = table[self._ancestors[0]]
        return [*parts, self._place - parent[:, FIRST], parent[:, END] - self._place]

    def _position(self):
        prose, marks = self._prose, self._outline.leaves[:, MARKS]
        running = np.cumsum(prose)
        is_title = (marks & MARK["top_heading"]) != 0
        after_title = running - prose - running[np.argmax(is_title)]
        after_title = np.minimum(after_title, _LONG_TEXT)
        body = int(np.argmax(np.bincount(self._ancestors[0], prose)))
        return [
            *((running - prose) / self._all_prose, (running[-1] - running) / self._all_prose),
            (self._place + 0.5) / len(prose),
            *(after_title, self._distances(is_title), self._distances(prose > 2 * _LABEL_LENGTH)),
            *self._within(body, self._held_prose[body] / self._all_prose),
            np.full(len(prose), min(self._all_prose, _LONG_TEXT)),
        ]

    def _within(self, row, share):
        first, end = self._outline.table[row, FIRST : END + 1]
        offset = np.minimum(self._place - first, 0) + np.maximum(self._place - end + 1, 0)
        return [offset, np.abs(offset), np.full(len(offset), share)]

    def _distances(self, is_sought):
        back = np.maximum.accumulate(np.where(is_sought, self._place, -len(is_sought) - _FAR))
        ahead = np.minimum.accumulate(
            np.where(is_sought, self._place, len(is_sought) + _FAR)[::-1]
        )[::-1]
        return np.minimum([self._place - back, ahead - self._place], _FAR)


def _stacked(parts):
    return np.concatenate(parts, axis=None, dtype=np.float32).reshape(-1, parts[0].shape[-1])


def _numbered(keys):
    return np.searchsorted(np.sort(keys), keys)


def _sums_by(numbers, values):
    return np.bincount(numbers, values)[numbers]


def _neighbours(values, reach):
    rows = np.full((2 * reach, len(values)), -1, np.float32)
    for step in range(1, reach + 1):
        rows[2 * step - 2, step:] = values[:-step]
        rows[2 * step - 1, :-step] = values[step:]
    return rows


def _windows(values, width):
    count = len(values)
    padded = np.zeros(count + 2 * width + 1, np.int64)
    padded[width + 1 : width + 1 + count] = values
    running = np.cumsum(padded)
    sums = running[width:] - running[:-width]
    return np.array([sums[:count], sums[width + 1 :]])
