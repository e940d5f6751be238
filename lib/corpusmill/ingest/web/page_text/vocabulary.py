"""What the names in markup mean: the roles of tags, and the marks of tags and class words.

The kernels of this package are compiled with these constants, and numba's cache does not notice a
change here. After one, delete `__pycache__`, and train the model again.
"""

from functools import cache

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.html_tags import key_of
from corpusmill.kernels.jit import subroutine

_TAGS_OF_ROLE: list[str] = []


def _role(tags: str = "") -> int:
    _TAGS_OF_ROLE.append(tags)
    return 1 << (len(_TAGS_OF_ROLE) - 1)


_HEADINGS = "h1 h2 h3 h4 h5 h6"

# A role says how an element bears on the text.
TEXT = _role()
BLOCK = _role(
    "address article aside blockquote body br caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form header hgroup hr legend li listing main menu nav ol p "
    f"plaintext pre search section summary table tbody td tfoot th thead tr ul xmp {_HEADINGS}"
)
VOID = _role(
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source "
    "track wbr"
)
# What these hold is written out without escapes.
RAW = _role("iframe noembed noframes plaintext script style xmp")
SCRIPT = _role("script")
LINK = _role("a area")
IMAGE = _role("img video iframe")
# These stand apart from the word before them, though on the same line.
CONTROL = _role("input select textarea button")
# Their ids are made from their words, and say nothing of their purpose.
TERM = _role(f"dt {_HEADINGS}")
# Its classes describe the whole page, and scripts hide it only until the page has loaded.
WHOLE_PAGE = _role("body")
# A node inherits the roles from here on.
NO_TEXT = _role(
    "annotation annotation-xml audio canvas datalist iframe noembed noframes rp rt rtc script "
    "select style svg template textarea title video"
)
HIDDEN = _role()
WITHOUT_SCRIPTS = _role("noscript")
INERT = _role("template")
PREFORMATTED = _role("listing plaintext pre xmp")
CLICKABLE = _role("button label")
BOLD = _role("b strong")
ITALIC = _role("em i small")
INHERITED = ~(NO_TEXT - 1)
UNSEEN = HIDDEN | WITHOUT_SCRIPTS

MARKS = {
    # name: (tags, words of `class`, `id`, `role` and `itemprop`)
    "paragraph": ("p", ""),
    "top_heading": ("h1", ""),
    "heading": (_HEADINGS, ""),
    "minor_heading": ("h4 h5 h6", ""),
    "list": ("ul ol dl", ""),
    "item": ("li", ""),
    "definition": ("dt dd", ""),
    "table": ("table", ""),
    "row": ("tr", ""),
    "cell": ("td th", ""),
    "code": ("pre code listing xmp", ""),
    "quote": ("blockquote", ""),
    "figure": ("figure figcaption", ""),
    "main_tag": ("main", ""),
    "article_tag": ("article", ""),
    "section_tag": ("section", ""),
    "header_tag": ("header", ""),
    "aside_tag": ("aside", "complementary"),
    "form": ("form button label", "form search login signin register btn button"),
    "navigation": (
        "nav menu",
        "nav navbar navigation navheader navfooter menu submenu megamenu dropdown topbar skip",
    ),
    "footer": ("footer", "footer contentinfo copyright colophon foot legal"),
    "trail": ("", "breadcrumb breadcrumbs crumbs pagination pager prev previous next toc toolbar"),
    "header": ("", "header masthead banner head top"),
    "sidebar": ("", "sidebar side aside rail secondary"),
    "widget": ("", "widget widgets module"),
    "comment": ("", "comment comments commentlist respond disqus reply replies"),
    "related": (
        "",
        "related recommended recommendations popular trending more latest recent similar teaser "
        "outbrain taboola recirc readmore relatedposts",
    ),
    "share": ("", "share sharing social follow sharedaddy like likes print"),
    "promotion": (
        "",
        "ad ads advert advertisement sponsor sponsored promo cta newsletter subscribe "
        "subscription signup donate paywall",
    ),
    "overlay": ("dialog", "cookie cookies consent gdpr modal popup dialog overlay drawer tooltip"),
    "unseen": ("", "hidden hide sr reader visually invisible mobile"),
    "byline": (
        "time address",
        "author byline bio meta date time timestamp published dateline tags tag category "
        "categories signature user username profile stats",
    ),
    "caption": ("figcaption", "caption credit credits photo image gallery slide video media"),
    "note": ("", "disclaimer disclosure notice note notes footnote footnotes references source"),
    "content": ("", "content main contents primary"),
    "story": ("", "article entry post story blog hentry"),
    "prose": ("", "body text prose rich richtext markdown wysiwyg rte paragraph articlebody"),
    "title": ("", "title headline heading subtitle hero"),
    "summary": ("", "description summary excerpt intro lead dek standfirst details features"),
    "card": ("", "card item tile grid carousel slider swiper list"),
    "product": ("", "product products price"),
    "review": ("", "review reviews testimonial testimonials rating"),
    "discussion": ("", "forum thread topic message answer question discussion postbit"),
    "folded": ("details", "faq accordion tab tabs tabpanel collapse"),
}
"""A mark says what an element is for. The model is trained on these, in this order."""
MARK = {name: 1 << bit for bit, name in enumerate(MARKS)}


def any_of(names: str) -> int:
    return sum(MARK[name] for name in names.split())


HEADING, TOP_HEADING, SECTION = MARK["heading"], MARK["top_heading"], MARK["section_tag"]

KEY, ROLES, TAG_MARKS, WORD_MARKS = range(4)
"""The columns of the table of names."""
_SLOTS = 4096


@subroutine
def slot_of(names: Array, key: int) -> int:
    """The row of a name in the table of names, or else an empty one."""
    slot = (key ^ (key >> 12)) & (_SLOTS - 1)
    while names[slot, KEY] != key and names[slot, KEY] != 0:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@cache
def name_table() -> Array:
    """A hash table of every name above, with open addressing."""
    table = np.zeros((_SLOTS, 4), np.int64)
    meanings = [(tags, ROLES, 1 << bit) for bit, tags in enumerate(_TAGS_OF_ROLE)]
    for mark, (tags, words) in MARKS.items():
        meanings += [(tags, TAG_MARKS, MARK[mark]), (words, WORD_MARKS, MARK[mark])]
    for names, column, bit in meanings:
        for key in map(key_of, names.split()):
            row = table[slot_of(table, key)]
            row[KEY] = key
            row[column] |= bit
    return table
