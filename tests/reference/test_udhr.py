"""Searching one root of the Universal Declaration of Human Rights in 78 languages."""

import re
import unicodedata

import pytest

import corpusmill
from tests.support.roots import read_jsonl, scores

pytestmark = pytest.mark.data

# Common words, each with a pattern for its forms where the word alone does not find them.
WORDS = {
    "ar": "حق حرية=حري إنسان شخص قانون دولة=دول فرد",
    "de": r"Recht=recht(e[ns]?|s)?\b Freiheit Mensch=mensch(en)?\b Gesetz Staat",
    "es": "derecho libertad persona ley",
    "fr": "droit liberté homme loi personne état",
    "he": "זכות=זכו אדם חוק חירות",
    "hi": "अधिकार व्यक्ति देश",
    "ja": "権利 自由 人権 法律 社会 平等 人間",
    "km": "សិទ្ធិ សេរីភាព ច្បាប់ មនុស្ស ប្រទេស រដ្ឋ",
    "ko": "권리 자유 사람 인간 국가 법 평등 보호",
    "lo": "ສິດ ກົດໝາຍ ປະເທດ ມະນຸດ",
    "my": "လွတ်လပ် ဥပဒေ နိုင်ငံ",
    "pl": "prawo=praw wolność=wolno człowiek",
    "ru": "право=прав свобода=свобод человек закон страна=стран государство=государств",
    "th": "สิทธิ อิสรภาพ กฎหมาย บุคคล ประเทศ มนุษย์ รัฐ",
    "tr": "hak insan hürriyet kanun millet devlet memleket eşit",
    "vi": "quyền người luật nước",
    "zh": "权利 自由 人权 法律 国家 联合国 平等 社会",
}
WITHIN_WORDS = ("ar", "he", "ja", "km", "ko", "lo", "my", "th", "zh")


@pytest.fixture(scope="module")
def udhr(data, executor, tmp_path_factory):
    file, root = data / "udhr" / "paragraphs.jsonl.zst", tmp_path_factory.mktemp("udhr")
    corpusmill.build(file, root / "root", spark=executor, stages="idf")
    return corpusmill.open(root / "root"), list(read_jsonl(file))


@pytest.mark.parametrize("language", WORDS)
def test_a_bare_word_finds_the_paragraphs_that_hold_it(udhr, language):
    """Related languages share words. A hit in another is wrong unless it holds the word too."""
    corpus, paragraphs = udhr
    texts = {
        p["id"]: unicodedata.normalize("NFC", p["text"]).replace("İ", "i").lower()
        for p in paragraphs
    }
    own = {p["id"] for p in paragraphs if p["expected"] == language}
    start = "" if language in WITHIN_WORDS else r"\b"
    right = found = wanted = 0
    for entry in WORDS[language].split():
        word, _, forms = entry.partition("=")
        matching = {id for id in texts if re.search(start + (forms or word.lower()), texts[id])}
        holding = matching & own
        hits = scores(corpus.search(word, None)).keys() - (matching - own)
        right, found, wanted = right + len(hits & holding), found + len(hits), wanted + len(holding)
    f1 = 2 * right / (found + wanted)
    print(f"{language}: F1 {f1:.2f}")
    assert f1 >= 0.8
