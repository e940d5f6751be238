"""The templates that carry words of a sentence, and which of their parameters those are.

A dump holds no rendered text, so each is approximated from its parameters. Any template that is
not listed, such as a citation or an infobox, gives no text.
"""

import re
from collections.abc import Callable
from string import Formatter

from mwparserfromhell.nodes import Template
from mwparserfromhell.wikicode import Wikicode

_FORMS_BY_NAMES = {
    # Quantities and dates
    "convert, cvt": ["{1:quantity}"],
    "formatnum:, lc:, uc:, lcfirst:, ucfirst:": ["{0}"],
    "val": ["{1}\u00d710^{e} {u}", "{1}\u00d710^{e}", "{1} {u}", "{1} {ul}", "{1}"],
    "e": ["\u00d710^{1}"],
    "frac, sfrac, fraction": ["{1} {2}/{3}", "{1}/{2}", "1/{1}"],
    "us$, usd": ["US${1}", "US$"],
    "as of": ["{alt}", "{lc:unseen}as of {1}", "As of {1}"],
    "circa, c.": ["c. {1}", "c."],
    "oldstyledate": ["{1} {2}"],
    "chem, chem2": ["{1:joined}"],
    # Other languages
    "lang, rtl-lang, langx, script": ["{2}", "{text}"],
    "lang-*": ["{1}", "{text}"],
    "transl, transliteration, tlit": ["{3}", "{2}"],
    "nihongo": ["{1} ({2}, {3})", "{1} ({2})", "{3} ({2})", "{1}", "{2}"],
    "zh, lang-zh": ["{c}, {p}", "{s}, {p}", "{t}, {p}", "{c}", "{s}", "{t}", "{p}", "{1}"],
    "ipa": ["{2}", "{1}"],
    "ipa-*": ["{1}"],
    # Links and names
    "w": ["{2}", "{1}"],
    "linktext": ["{1:joined}"],
    "ill, interlanguage link, interlanguage link multi": ["{lt}", "{1}"],
    "flag, flagcountry, flagu": ["{name}", "{1}"],
    "sortname": ["{1} {2}"],
    "ship": ["{1} {2}", "{2}"],
    "hms": ["HMS {1}"],
    "uss": ["USS {1}"],
    "bibleref, bibleverse": ["{1} {2}"],
    # Appearance
    "nowrap, nobr, small, smaller, big, larger, sc, smallcaps, small caps, em, strong, var": [
        "{1}"
    ],
    "math, mvar, sup, sub, code, mono, nobold, noitalic, sic, abbr, tooltip, vanchor": ["{1}"],
    "railgauge, track gauge, format price, date, proper name, not a typo": ["{1}"],
    "angbr, vr": ["⟨{1}⟩"],
    "quote, blockquote, cquote, quotation": ["\n\n{text}\n\n", "\n\n{quote}\n\n", "\n\n{1}\n\n"],
    # Characters, without which the words on either side would run together
    "nbsp, thinsp, spaces, space": [" "],
    "ndash, en dash": ["\N{EN DASH}"],
    "snd, spnd, spaced ndash, spaced en dash": [" \N{EN DASH} "],
    "mdash, mdashb, em dash": ["—"],
    "dot, ·": [" · "],
    "'": ["'"],
    "'s": ["'s"],
    "=": ["="],
}
"""The first form whose parameters are all given is used. `{0}` is what follows a colon."""
_FORMS = {name: forms for names, forms in _FORMS_BY_NAMES.items() for name in names.split(", ")}

_AMOUNT = re.compile(r"[-+\u2212]?[\d.][\d.,/+]*")


def template_text(template: Template, plain: Callable[[Wikicode], str]) -> str:
    """`plain` gives the text of a parameter, which may hold more markup."""
    forms = _forms(template)
    if not forms:
        return ""
    given = {str(each.name).strip(): plain(each.value).strip() for each in template.params}
    given["0"] = plain(template.name).partition(":")[2].strip()
    unnamed = [given.get(str(number), "") for number in range(1, len(template.params) + 1)]
    for form in forms:
        parts = list(Formatter().parse(form))
        if all(given.get(name) for _, name, _, _ in parts if name):
            shown = {"quantity": _quantity(unnamed), "joined": "".join(unnamed), "unseen": ""}
            return "".join(
                text + (shown[style] if style else given.get(name or "", ""))
                for text, name, style, _ in parts
            )
    return ""


def _forms(template: Template) -> list[str]:
    written = re.sub(r"(?s)<!--.*?-->", "", str(template.name))
    name = " ".join(written.replace("_", " ").lower().split()).removeprefix("template:")
    name = "".join(name.partition(":")[:2])
    return _FORMS.get(name) or _FORMS.get(re.sub(r"-.+", "-*", name), [])


def _quantity(parameters: list[str]) -> str:
    """`5|to|9|km|mi` is 5 to 9 km, and `6|ft|2|in|m` is 6 ft 2 in. Nothing is converted."""
    words: list[str] = []
    for amount, after in zip(parameters[::2], parameters[1::2], strict=False):
        if words and not (after and _AMOUNT.fullmatch(amount)):
            break
        words += [amount, after.removesuffix("(-)")]
    return " ".join(words)
