"""Stemmers: Snowball's, and light ones where it has none, or one that parts a word's own forms.

A light stemmer strips endings until none is left. It may take too much, but takes it from the bare
word as from the inflected one.
"""

import re
from collections.abc import Callable
from functools import cache, partial

import Stemmer

from corpusmill.errors import InputError
from corpusmill.index.spelling import apply

Stem = Callable[[list[str]], list[str]]

_MOST_ENDINGS = 8
_SHORTEST_SECOND_STEM = 3

_VOWELS, _HIGH_VOWEL = "aeıioöuüâîû", "[ıiuü]"
_TURKISH_ENDINGS = (
    "l[ae]r",
    f"{_HIGH_VOWEL}?[mn]{_HIGH_VOWEL}z",
    f"(?:d|(?<=[çfhkpsşt])t)(?:[ae]n?|[ae]ki|{_HIGH_VOWEL}r)",
    f"(?<![{_VOWELS}])l[ae]",
    f"(?<=[{_VOWELS}])[nsy]",  # these join an ending to a vowel
    f"[ae]|{_HIGH_VOWEL}",
)
_TURKISH_WORD = f"([^{_VOWELS}]*[{_VOWELS}](?:.+?|(?=l[ae]r$)))(?:{'|'.join(_TURKISH_ENDINGS)})"
_VOICELESS = dict(zip("bcdgğ", "pçtkk", strict=True))
_VOICED_END = re.compile("(?m)(?<=...)[bcdgğ]$")
_FLEETING_VOWEL = re.compile(f"(?m)^(.?[{_VOWELS}][^{_VOWELS}\n]){_HIGH_VOWEL}([lmnrz])$")
_DOUBLED_END = re.compile(r"(?m)(?<=([kst]))\1$")


def snowball(algorithm: str) -> Stem:
    return list if algorithm == "none" else partial(_snowball_stems, algorithm)


def _snowball_stems(algorithm: str, words: list[str]) -> list[str]:
    return Stemmer.Stemmer(algorithm, 0).stemWords(words)


def snowball_twice(algorithm: str) -> Stem:
    """Stem twice, since one pass may shorten a bare word and only undo the ending of its plural.

    So it parts `libertad` (`libert`) from `libertades` (`libertad`), until a second pass.
    """
    return partial(_stems_of_stems, algorithm)


def _stems_of_stems(algorithm: str, words: list[str]) -> list[str]:
    stem = Stemmer.Stemmer(algorithm, 0).stemWords
    once = stem(words)
    return [
        b if len(b) >= _SHORTEST_SECOND_STEM else a for a, b in zip(once, stem(once), strict=True)
    ]


def keeping_capitals(stem: Stem, words: list[str]) -> list[str]:
    """Stem words in lower case, and put their capitals back.

    Stemmers know no capital as a vowel, which would part `Apples` from `Apple`.
    """
    stems = stem([word[:1].lower() + word[1:] for word in words])
    return [
        found[:1].upper() + found[1:] if word[:1].isupper() else found
        for word, found in zip(words, stems, strict=True)
    ]


def lemmatizer(language: str) -> Callable[[str], str]:
    try:
        from simplemma import lemmatize

        lemmatize("a", language)
    except ImportError:
        raise InputError("index.lemmas needs the lemmas extra: pip install '.[lemmas]'") from None
    except ValueError:
        raise InputError(f"index.lemmas: simplemma has no language {language!r}") from None
    return partial(lemmatize, lang=language)


def _without_endings(words: list[str], shortened: str) -> list[str]:
    """Strip endings. `shortened` matches a whole word that has one, and its group is what stays."""
    match = re.compile(shortened).fullmatch

    def stem(word: str) -> str:
        for _ in range(_MOST_ENDINGS):
            if not (found := match(word)):
                break
            word = found[1]
        return word

    return list(map(stem, words))


def arabic(words: list[str]) -> list[str]:
    """Strip the article, pronouns, and the endings of gender and number."""
    bare = apply(partial(re.compile(r"\n[وف]?(?:[بك]?ال|لل)(?:ال)?(?=..)").sub, "\n"), words)
    pronoun = "هما|ها|هم|هن|كم|ه"
    ending = "تها|تهم|ته|ات|ان|ون|ين|نا|ي|ا"
    return _without_endings(bare, f"(..+?)(?:{pronoun}|(?<=...)(?:{ending}))")


def hebrew(words: list[str]) -> list[str]:
    stems = _without_endings(words, "(...+?)(?:ים|ות|ה)")
    return apply(lambda lines: lines.translate(str.maketrans("ךםןףץ", "כמנפצ")), stems)


def turkish(words: list[str]) -> list[str]:
    """Strip the endings of number, possession and case, down to the first closed syllable."""
    return apply(_one_form_of_a_stem, _without_endings(words, _TURKISH_WORD))


def _one_form_of_a_stem(lines: str) -> str:
    """Undo what an ending's vowel does to a stem, as in `kitabı`, `şehri` and `hakkı`."""
    lines = _VOICED_END.sub(lambda last: _VOICELESS[last[0]], lines)
    lines = _FLEETING_VOWEL.sub(lambda stem: stem[1] + stem[2], lines)
    return _DOUBLED_END.sub("", lines)


def korean(words: list[str]) -> list[str]:
    """Strip particles, and the forms of 하다, 되다 and 이다 that make a verb of a noun."""
    particles = (
        "이 가 의 도 만 과 와 로 나 들 란 께 으로 이나 이란 까지 부터 보다 처럼 마다 조차 한테 "
        "로서 로써 으로서 으로써 이다 이며 이고 입니다 하다 한다 하는 하고 하며 하여 하기 해야 "
        "했다 합니다 한 할 되다 된다 되는 되고 되어 됩니다 된 될"
    )
    # Many nouns end as a particle does. Only these are taken from a single syllable.
    sure = f"에|에서|에게|으로|(?<=[{_open_syllables()}])[를는]|(?<![{_open_syllables()}])[을은]"
    return _without_endings(words, f"(.+?)(?:{sure}|(?<=..)(?:{'|'.join(particles.split())}))")


@cache
def _open_syllables() -> str:
    """List the syllables without a final.

    Hangul is coded in rows of 28, and each starts with one.
    """
    return "".join(map(chr, range(0xAC00, 0xD7A4, 28)))


def japanese(words: list[str]) -> list[str]:
    """Strip the long vowel of サーバー, or the る or い of 食べる and 美しい, which inflect."""
    return _without_endings(words, "(...+(?=ー)|[^ぁ-ヿ].*[ぁ-ゖ](?=[るい]))[ーるい]")
