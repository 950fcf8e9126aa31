import pytest

from core.errors import Unreadable
from core.reading import formats

STORY = "The harbour board voted on Monday to deepen the channel, after years of complaints from pilots. "
PAGE = f"""<html><head><title>Harbour news</title><script>track()</script></head><body>
<div class="menu"><a href="/">Home</a> <a href="/sport">Sport</a> <a href="/weather">Weather</a></div>
<article><h1>Channel to be deepened</h1><p>{STORY * 3}</p><h2>Costs</h2>
<table><caption>Thousands of euros</caption>
<tr><th rowspan=2>Work</th><th colspan=2>Budget</th></tr><tr><th>2026</th><th>2027</th></tr>
<tr><td rowspan=2>Dredging</td><td></td><td>410</td></tr><tr><td>12</td><td>7</td></tr></table>
<pre>depth = 14
    + tide</pre><ol start=3><li>Survey the bed of the river</li><li>Dredge it in the spring</li></ol>
<p>Work begins in März and should end before the autumn storms arrive, the board’s chair said.</p></article>
<div class="related"><a href="/a">Ten boats to see</a> <a href="/b">Fish prices fall</a></div>
<footer>All rights reserved</footer></body></html>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_article_keeps_its_structure_and_loses_its_surroundings(saved, blocks, encoding):
    path = saved("NEWS.HTM", PAGE.encode(encoding))
    found = blocks(path)
    assert found[0] == ("heading", "Channel to be deepened")
    assert [text for kind, text in found if kind == "text"] == [
        (STORY * 3).strip(),
        "depth = 14\n    + tide",
        "3. Survey the bed of the river",
        "4. Dredge it in the spring",
        "Work begins in März and should end before the autumn storms arrive, the board’s chair said.",
    ]
    context = "Costs\nThousands of euros\nWork | Budget 2026 | Budget 2027"
    assert blocks(path, "row") == [("Dredging |  | 410", context), ("Dredging | 12 | 7", context)]


def test_a_short_plain_page_is_kept_whole(saved, blocks):
    path = saved(
        "a.html", "<title>Hours</title><p>Open <b>dai</b>ly.<p style='display: none'>Hidden<p>9 to 5"
    )
    assert blocks(path) == [("heading", "Hours"), ("text", "Open daily."), ("text", "9 to 5")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<h1>Welcome</h1><form>Email <input> Password <input type=password></form>", "login"),
        ("<p>Please sign in to continue.</p>", "login"),
        ("<div id=root></div><noscript>Enable it.</noscript><script src=app.js></script>", "scripts"),
        ("<div id=root>Loading…</div><script src=app.js></script>", "scripts"),
        ("<p>Verify you are human.</p>", "robots"),
        ("<img src=a.png>", "no text"),
    ],
)
def test_pages_without_text_give_their_cause(saved, body, cause):
    with pytest.raises(Unreadable, match=cause):
        list(
            formats.read(saved("a.html", f"<html><head><title>Site</title></head><body>{body}</body></html>"))
        )


def test_a_short_page_of_a_site_keeps_its_questions_and_facts(saved, blocks):
    menu = "".join(
        f'<li><a href="/{name}">{name}</a>' for name in ("Home", "Products", "About us", "Contact")
    )
    path = saved(
        "a.html",
        f"<body><header><ul>{menu}</ul></header><main><h1>Help</h1><h3><button>Can I cancel?</button></h3>"
        "<p>Yes, within 14 days.</p><ul><li>Phone: 555 0100</li></ul></main><script>x()</script></body>",
    )
    assert blocks(path) == [
        ("heading", "Help"),
        ("heading", "Can I cancel?"),
        ("text", "Yes, within 14 days."),
        ("text", "• Phone: 555 0100"),
    ]


def test_documentation_keeps_the_captions_between_its_examples(saved, blocks):
    example = f"<p>{STORY * 2}</p><pre>open(gate)</pre><figure><figcaption>Since 2.4</figcaption></figure>"
    path = saved("a.html", f"<body><script>x()</script><article>{example * 3}</article></body>")
    assert ("text", "Since 2.4") in blocks(path)
