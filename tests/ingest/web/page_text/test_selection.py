"""Which blocks are the main text, by the model that is shipped."""

import pytest

from corpusmill.ingest.web.page_text.extract import MOST_BLOCKS
from tests.support.pages import extracted, paragraphs

PROSE = {
    "en": "The kiln is fired for two days, and the pots cool slowly before anyone opens door {}.",
    "zh": "窑要烧整整两天，陶器慢慢冷却之后，才有人去打开第{}扇门。",
    "hi": "भट्ठी दो दिन तक जलती है, और दरवाज़ा {} खोलने से पहले बर्तन धीरे-धीरे ठंडे होते हैं।",
    "ar": "يشتعل الفرن يومين كاملين، وتبرد الأواني ببطء قبل أن يفتح أحد الباب رقم {}.",
    "th": "เตาเผาถูกจุดไฟเป็นเวลาสองวัน และหม้อจะเย็นลงอย่างช้าๆ ก่อนที่จะมีใครเปิดประตูบานที่ {}",
}
LINKS = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "Shop", "Blog", "Help"))
MENU = f"<nav><ul>{LINKS}</ul></nav>"
COOKIES = "<div class=cookie-bar>This site stores cookies, and by staying you allow it.</div>"
FOOTER = "<footer><p>© Clayworks. All rights reserved.</p><a href=/terms>Terms</a></footer>"
PARTS = {
    "<h2>Tools</h2><ul><li>wire<li>rib<li>sponge</ul>": ["Tools", "wire", "rib", "sponge"],
    "<table><tr><th>Cone<th>°C<tr><td>6<td>1222</table>": ["Cone\t°C", "6\t1222"],
    "<dl><dt>Slip<dd>Wet clay<dt>Grog<dd>Grit</dl>": ["Slip", "Wet clay", "Grog", "Grit"],
    "<pre>fire(6)\n  wait()</pre>": ["fire(6)\n  wait()"],
    "<ul><li><a href=a>Glazes</a><li><a href=b>Wheels</a></ul>": ["Glazes", "Wheels"],
}


def prose(language, numbers):
    texts = [PROSE[language].format(number) for number in numbers]
    return "".join(f"<p>{text}</p>" for text in texts), texts


def on_a_site(content):
    return f"{COOKIES}{MENU}{content}{FOOTER}"


@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize("tag", ["article", "div"])
def test_content_stays_whole_and_the_rest_goes(language, tag):
    (start, first), (end, last) = prose(language, range(3)), prose(language, range(3, 6))
    markup = on_a_site(f"<{tag}><h1>Kilns</h1>{start}{''.join(PARTS)}{end}</{tag}>")
    parts = [line for lines in PARTS.values() for line in lines]
    assert paragraphs(markup) == ["Kilns", *first, *parts, *last]
    assert extracted(markup).all_characters == len(extracted(markup, "all").text)


@pytest.mark.parametrize("part", PARTS)
def test_a_page_of_one_part(part):
    assert paragraphs(part) == paragraphs(on_a_site(part)) == PARTS[part]


@pytest.mark.parametrize("part", PARTS)
def test_a_plain_page_that_ends_in_a_part(part):
    markup, texts = prose("en", range(2))
    assert paragraphs(f"<h1>Kilns</h1>{markup}{part}") == ["Kilns", *texts, *PARTS[part]]


@pytest.mark.parametrize(
    "start",
    ["<aside>", "<div class='post social'>", "<form>", "<div id=sidebar>", "<div class=menu>"],
)
@pytest.mark.parametrize("before", ["<h1>Kilns</h1>", "<p>Cookies are in use.</p>", COOKIES])
def test_content_in_a_misleading_element(before, start):
    markup, texts = prose("en", range(3))
    assert paragraphs(before + start + markup)[-3:] == texts


def test_a_few_words_beat_a_longer_notice():
    assert paragraphs(on_a_site("<p>Closed today.</p>")) == ["Closed today."]


def test_a_page_of_only_a_menu_keeps_it():
    assert paragraphs(MENU) == ["Home", "Shop", "Blog", "Help"]


def test_comments_below_an_article_go():
    markup, texts = prose("en", range(6))
    comment = "<div class=comment><p>My aunt had such a kiln, and we loved it for {} years.</div>"
    comments = f"<div id=comments><h2>Comments</h2>{comment.format(2)}{comment.format(3)}</div>"
    page = on_a_site(f"<article><h1>Kilns</h1>{markup}</article>{comments}")
    assert paragraphs(page) == ["Kilns", *texts]


def test_the_end_of_a_long_page_stays():
    sections = (
        f"<section><h2>Part {n}</h2>{prose('en', [n, -n])[0]}</section>" for n in range(400)
    )
    assert len(paragraphs(on_a_site(f"<div><h1>Kilns</h1>{''.join(sections)}</div>"))) == 1201


def test_a_page_of_very_many_blocks_is_kept_whole():
    assert len(paragraphs(MENU + "<p>x" * MOST_BLOCKS)) == MOST_BLOCKS + 4
