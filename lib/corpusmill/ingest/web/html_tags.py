"""The tags of a page in order, as the HTML tokenizer finds them, each with its categories."""

from functools import cache, reduce

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.byte_search import count_byte, find_byte
from corpusmill.kernels.jit import Bytes, Int64s, kernel, subroutine

NAME, CATEGORIES, SPELLING, ATTRIBUTES, SIZE_BYTES, TEXT_BYTES, NAMES_SO_FAR = range(7)
"""The columns of a table of tags. The name is hashed, as is the whole spelling of a formatting tag
other than `a`. The text is what follows the tag. The last counts the distinct names of tags and
attributes up to here."""

_TAGS_OF: list[str] = []
"""For each category, in the order of their bits, the names of its tags."""


def _category(tags: str = "") -> int:
    _TAGS_OF.append(tags)
    return 1 << (len(_TAGS_OF) - 1)


_HEADINGS = "h1 h2 h3 h4 h5 h6"
_FORMATTING = "b big code em font i s small strike strong tt u"
_DRAWING = "circle clippath defs ellipse g line mask path polygon polyline rect symbol use"
_TABLE_PARTS = "caption col colgroup tbody td tfoot th thead tr"

# The scan sets these three. A tag is BEFORE_WORDS if the text after it is not all blank.
END, SELF_CLOSING, BEFORE_WORDS = _category(), _category(), _category()
VOID = _category("area base br col embed hr img input link meta param source track wbr")
# None of these nests in its like without some other element in between.
OPTIONAL_END = _category("p li option tr td th thead tbody tfoot")
# What input.max_nesting counts.
BLOCK = _category(
    "div section article aside nav main header footer blockquote center table ul ol dl " + _HEADINGS
)
# The parser opens these again, as copies, wherever another tag has closed them too early.
FORMATTING = _category(f"a nobr {_FORMATTING}")
# These start tags close nothing.
INLINE = _category(f"br img span sub sup {_DRAWING} {_FORMATTING}")
ANCHOR = _category("a")
LINK = _category("a area")
BASE = _category("base")
# What `fill_page` looks at in Python.
SELECTED = _category("a area base link meta")
# The attributes of all such tags go to one element.
MERGED = _category("html body")
SELECT = _category("select")
OPTION = _category("option")
TABLE = _category("table")
TABLE_PART = _category(_TABLE_PARTS)
CELL = _category("caption td th")
# Where these are out of place, the parser drops them or moves them to the head.
IGNORABLE = _category(
    f"{_TABLE_PARTS} body form frame frameset head html select "
    "base basefont bgsound link meta noframes script style template title"
)
# After one of these outside a table, it may drop any tag.
DROPS_TAGS = _category("col frameset")
SVG = _category("svg")
DRAWING = _category(_DRAWING)
RAW_TEXT = _category("iframe noembed noframes script style textarea title xmp")
_SCRIPT = _category("script")
_FORM = _category("form")
# Within these, the tags of raw text, void elements and optional ends may be ordinary ones.
_OWN_RULES = _category("frameset math select svg template")
_ALWAYS_HTML = _category("br embed hr img li meta p")

_HASH_MASK = (1 << 55) - 1
BUCKETS = 65521
_LESS, _GREATER, _SLASH, _EQUALS, _BANG, _QUESTION, _DASH, _QUOTE, _APOSTROPHE = b"<>/=!?-\"'"
_OPENING_BRACKET, _CLOSING_BRACKET = b"[]"
_MARKUP_STARTS = (_SLASH, _BANG, _QUESTION)
_PADDING = b">" * 16


def find_tags(markup: str) -> Array:
    """A row for each tag or comment, after one for the text before the first."""
    return _scan(*padded_bytes(markup), *_known_names())


def padded_bytes(markup: str) -> tuple[Array, int]:
    """The markup in UTF-8, and its size. The `>` after it end any scan before the array does."""
    data = np.frombuffer(markup.encode(errors="replace") + _PADDING, np.uint8)
    return data, len(data) - len(_PADDING)


@cache
def _known_names() -> tuple[Array, Array]:
    """The hashes of the tags that have a category, in rising order, and their categories."""
    categories = {_HASH_MASK + 1: 0}
    for bit, names in enumerate(_TAGS_OF):
        for key in map(key_of, names.split()):
            categories[key] = categories.get(key, 0) | 1 << bit
    keys = sorted(categories)
    return np.array(keys, np.int64), np.array([categories[key] for key in keys], np.int64)


@subroutine
def hashed(key: int, byte: int) -> int:
    return (key * 131 + byte) & _HASH_MASK


def key_of(name: str) -> int:
    """The hash that `read_name` gives a name in lower case."""
    return reduce(hashed, name.encode(), 0)


@subroutine
def _place(known: Array, key: int) -> int:
    """As `np.searchsorted`, which is slow to compile."""
    low, high = 0, len(known) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if known[middle] < key else (low, middle)
    return low


@subroutine
def is_letter(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122


@subroutine
def is_space(byte: int) -> bool:
    return byte == 32 or (9 <= byte <= 13 and byte != 11)


@subroutine
def read_name(data: Array, at: int, also_ends_at: int) -> tuple[int, int]:
    """The hash of a name in lower case, and its end. Its first byte may be any."""
    key, byte, has_ended = 0, data[at], False
    while not has_ended:
        key = hashed(key, byte | 32 * is_letter(byte))
        at += 1
        byte = data[at]
        has_ended = is_space(byte) or byte in (_SLASH, _GREATER) or byte == also_ends_at
    return key, at


@subroutine
def _value_end(data: Array, at: int, size: int) -> int:
    """From the end of an attribute's name, past its value if it has one."""
    while is_space(data[at]):
        at += 1
    if data[at] != _EQUALS:
        return at
    at += 1
    while is_space(data[at]):
        at += 1
    if data[at] == _QUOTE or data[at] == _APOSTROPHE:
        return find_byte(data, at + 1, size, data[at]) + 1
    while not is_space(data[at]) and data[at] != _GREATER:
        at += 1
    return at


@subroutine
def _are_dashes(data: Array, at: int) -> bool:
    return data[at] == _DASH and data[at + 1] == _DASH


@subroutine
def comment_end(data: Array, start: int, size: int) -> int:
    """The end of a comment, a doctype, or whatever else starts with `<!`, `<?` or `</`."""
    at = find_byte(data, start + 2, size, _GREATER)
    if data[start + 1] == _BANG and _are_dashes(data, start + 2):
        while at < size and not _are_dashes(data, at - 2):
            if data[at - 1] == _BANG and at >= start + 7 and _are_dashes(data, at - 3):
                break
            at = find_byte(data, at + 1, size, _GREATER)
    return at + 1


@subroutine
def _cdata_end(data: Array, at: int, size: int) -> int:
    at = find_byte(data, at, size, _GREATER)
    while at < size and not data[at - 2] == data[at - 1] == _CLOSING_BRACKET:
        at = find_byte(data, at + 1, size, _GREATER)
    return at


@subroutine
def raw_text_end(data: Array, at: int, size: int, name: int, is_script: bool) -> int:
    """Where the end tag starts. In a script, `<!--` and then `<script>` hide one end tag."""
    in_comment = is_hidden = False
    while at < size:
        if data[at] == _LESS:
            is_end = data[at + 1] == _SLASH
            key, end = read_name(data, at + 1 + is_end, _LESS)
            if key == name and data[end] != _LESS:
                if is_end and not is_hidden:
                    break
                is_hidden = in_comment and not is_end
            elif is_script and data[at + 1] == _BANG and _are_dashes(data, at + 2):
                in_comment = True
        elif in_comment and data[at] == _GREATER and _are_dashes(data, at - 2):
            in_comment = is_hidden = False
        at = at + 1 if in_comment else find_byte(data, at + 1, size, _LESS)
    return at


@subroutine
def _add_text(tag: Array, data: Array, at: int, stop: int) -> None:
    tag[TEXT_BYTES] = stop - at
    while at < stop and is_space(data[at]):
        at += 1
    if at < stop:
        tag[CATEGORIES] |= BEFORE_WORDS


@kernel
def _scan(data: Bytes, size: int, known: Int64s, known_categories: Int64s) -> Array:
    tags = np.zeros((count_byte(data, _LESS) + 1, 7), np.int64)
    is_seen, unclosed = np.zeros(BUCKETS, np.uint8), np.zeros(len(known), np.int64)
    return tags[: _fill(data, size, known, known_categories, is_seen, unclosed, tags)]


@subroutine
def _fill(
    data: Array,
    size: int,
    known: Array,
    known_categories: Array,
    is_seen: Array,
    unclosed: Array,
    tags: Array,
) -> int:
    """Where only the parser can tell raw text from markup, all tags count but none closes."""
    tags[0, CATEGORIES] = VOID | INLINE
    count, at, text_start, doubt_end, names, own_rules = 1, 0, 0, 0, 0, 0
    in_form = False
    while at < size:
        start = find_byte(data, at, size, _LESS)
        if start == size:
            break
        at, second = start + 1, data[start + 1]
        is_end, is_doubtful = second == _SLASH, start < doubt_end
        is_tag, stop = is_letter(data[at + is_end]), doubt_end if is_doubtful else size
        if not is_tag and (is_doubtful or second not in _MARKUP_STARTS):
            continue
        if own_rules and second == _BANG and data[start + 2] == _OPENING_BRACKET:
            doubt_end = _cdata_end(data, start, size)
            continue
        name = attributes = spelling = slash = 0
        if is_tag:
            name, at = read_name(data, at + is_end, _GREATER)
            names += not is_seen[name % BUCKETS]
            is_seen[name % BUCKETS] = True
            while at < stop and data[at] != _GREATER:
                if is_space(data[at]) or data[at] == _SLASH:
                    slash = at if data[at] == _SLASH else slash
                    at += 1
                    continue
                attribute, at = read_name(data, at, _EQUALS)
                at = _value_end(data, at, stop)
                attributes += 1
                names += not is_seen[attribute % BUCKETS]
                is_seen[attribute % BUCKETS] = True
            at = min(at + 1, stop)
            place = _place(known, name)
            categories = known_categories[place] if known[place] == name else 0
            if slash == at - 2:
                categories |= SELF_CLOSING
        else:
            at, place, is_end, categories = comment_end(data, start, size), 0, False, VOID | INLINE

        if is_end and is_doubtful:
            name = categories = 0
        if categories & FORMATTING and not categories & ANCHOR:
            for index in range(start, at):
                spelling = hashed(spelling, data[index])
        if own_rules and not categories & _ALWAYS_HTML and name:
            categories &= ~(VOID | OPTIONAL_END)
        if categories & _FORM:
            if is_end and not in_form:  # after one `</form>`, the parser ignores the next
                name = 0
            in_form = not is_end
        _add_text(tags[count - 1], data, text_start, start)
        text_start = min(at, size)
        row = tags[count]
        row[NAME], row[CATEGORIES], row[SPELLING] = name, categories | END * is_end, spelling
        row[ATTRIBUTES], row[SIZE_BYTES], row[NAMES_SO_FAR] = attributes, at - start, names
        count += 1

        if categories & _OWN_RULES and (unclosed[place] or not is_end):
            unclosed[place] += -1 if is_end else 1
            own_rules += -1 if is_end else 1
        if categories & RAW_TEXT and not is_end and not is_doubtful:
            end = raw_text_end(data, at, size, name, (categories & _SCRIPT) != 0)
            if own_rules:
                doubt_end = end
            else:
                at = end
    _add_text(tags[count - 1], data, text_start, size)
    return count
