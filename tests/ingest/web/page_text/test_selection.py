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


@pytest.mark.parametrize(
    "words", ["post category-cookies", "sticky-footer", "modal-open", "tag-menu"]
)
@pytest.mark.parametrize("wrapped", ["<article class='{}'>", "<div class='{}'><main>"])
def test_a_class_word_around_a_short_article_means_nothing(words, wrapped):
    markup, texts = prose("en", [1])
    page = f"<a href=/>Home</a>{wrapped.format(words)}<h1>Kilns</h1>{markup}"
    assert paragraphs(page)[-2:] == ["Kilns", *texts]


@pytest.mark.parametrize(
    ("part", "lines"),
    [
        ("<section id=cookies><h2>Cookies</h2><p>They bake in the heat that is left.</section>", 2),
        ("<table class=modal-sizes><tr><td>small<td>1<tr><td>large<td>2</table>", 2),
        (
            "<table><tr><td>lid<td class=comment>Bent.<tr><td>jar<td class=comment>Fine.</table>",
            2,
        ),
        ("<ul><li><span class=tooltip>wire</span><li>rib</ul>", 2),
        ("<pre><div><span class=comment># heat</span></div><div>fire()</div></pre>", 2),
        ("<h3>Is it hot?</h3><div role=region hidden><p>Yes, for a day or two after.</div>", 2),
    ],
)
def test_a_class_word_within_an_article_loses_no_part(part, lines):
    markup, _ = prose("en", range(2))
    found = paragraphs(on_a_site(f"<article><h1>Kilns</h1>{markup}{part}</article>"))
    assert len(found) == 3 + lines and found[3:] == paragraphs(part, "all")


@pytest.mark.parametrize("notice", ["<div id=cookie-consent>{}</div>", "<footer>{}</footer>"])
def test_a_long_notice_never_beats_a_short_article(notice):
    long = notice.format("<p>" + "We and our partners store data on your device, as agreed. " * 8)
    article = "<article><h1>Kilns</h1><p>Closed today.</article>"
    assert paragraphs(long + article) == paragraphs(article + long) == ["Kilns", "Closed today."]


def test_an_article_that_waits_for_a_script():
    markup, texts = prose("en", range(5))
    assert paragraphs(on_a_site(f"<div style='display:none'>{markup}</div>")) == texts


def test_the_answers_of_a_discussion_stay():
    (question, asked), (_, answers) = prose("en", range(5)), prose("en", range(5, 8))
    posts = "".join(f"<article class='post reply'><p>{text}</article>" for text in answers)
    page = on_a_site(f"<main><article class=post><h1>Kilns</h1>{question}</article>{posts}</main>")
    assert paragraphs(page) == ["Kilns", *asked, *answers]


def test_a_manual_keeps_its_last_section_and_its_footnotes():
    sections = "".join(
        f"<section><h2>Part {n}</h2>{prose('en', range(9))[0]}</section>" for n in range(9)
    )
    notes = "<aside class=footnote-list><aside class=footnote><p>Or three.</aside></aside>"
    found = paragraphs(on_a_site(f"<section><h1>Kilns</h1>{sections}{notes}</section>"))
    assert (len(found), found[-1]) == (92, "Or three.")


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
