import time

import pytest

from core.errors import Cancelled, CancelToken, Unreadable
from core.reading import formats, limits
from core.web import guard
from core.web.addresses import is_public, normalised
from core.web.fetch import Gone, fetch, is_address


@pytest.fixture
def get(site, tmp_path):
    return lambda path, **options: fetch(site.origin + path, tmp_path, CancelToken(), **options)


def redirect(target):
    return 302, {"Location": target}, b""


def test_redirects_and_conditional_requests(site, get):
    site.pages = {"/old": redirect("/new#top"), "/new": "<p>Moved in.</p>"}
    fetched = get("/old")
    assert (fetched.address, fetched.path.read_text()) == (site.origin + "/new", "<p>Moved in.</p>")
    assert get("/new", etag=fetched.etag) is None


@pytest.mark.parametrize(
    ("path", "headers", "body", "suffix"),
    [
        ("/view.html", {"Content-Type": "text/html"}, b"%PDF-1.7", ".pdf"),
        ("/report.pdf", {"Content-Type": "text/html"}, b"<p>Not here", ".html"),
        ("/README.md", {"Content-Type": "text/plain"}, b"# Title", ".md"),
        ("/get", {"Content-Disposition": 'attachment; filename="../a.XLSX"'}, b"PK", ".xlsx"),
    ],
)
def test_the_suffix_follows_the_content(site, get, tmp_path, path, headers, body, suffix):
    site.pages[path] = (200, headers, body)
    saved = get(path).path
    assert (saved.suffix, saved.parent) == (suffix, tmp_path)


def test_a_charset_given_only_in_the_header(site, get):
    site.pages["/"] = (200, {"Content-Type": "text/html; charset=koi8-r"}, "<p>Да</p>".encode("koi8-r"))
    assert [page.text for page in formats.read(get("/").path)] == ["Да\n\n"]


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        ((410, {}, b""), Gone, "no such page"),
        ((403, {}, b""), Unreadable, "login"),
        ((503, {}, b""), Unreadable, "try again later"),
        (redirect("/"), Unreadable, "redirects more than 10"),
        (redirect("file:///nothing-here"), Unreadable, "http or https"),
        ((200, {"Content-Type": "video/mp4"}, b"x"), Unreadable, "video/mp4"),
        ((200, {"Content-Type": "text/plain", "Content-Length": "99"}, b"cut"), Unreadable, "cut off"),
        ((200, {"Content-Type": "text/plain"}, bytes(2000)), Unreadable, "larger than the limit"),
    ],
)
def test_failures_name_their_cause_and_leave_no_file(site, get, tmp_path, monkeypatch, answer, error, cause):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 1000)
    site.pages["/"] = answer
    with pytest.raises(error, match=cause):
        get("/")
    assert not list(tmp_path.iterdir())


def test_stop_ends_a_stalled_request(site, tmp_path):
    cancel, site.pages["/"] = CancelToken(), None
    site.cancel_when_stalled(cancel)
    started = time.monotonic()
    with pytest.raises(Cancelled):
        fetch(site.origin, tmp_path, cancel)
    assert time.monotonic() - started < 2


def test_only_the_typed_site_may_be_local(site, other, get):
    site.pages = {"/away": redirect(other.origin), "/here": "<p>Here.</p>"}
    assert get("/here", origin=site.origin)
    for path, origin in (("/away", None), ("/here", other.origin)):
        with pytest.raises(Unreadable, match="private or local"):
            get(path, origin=origin)
    assert not other.requests


def test_a_name_that_looked_public_but_connects_locally_is_refused(site, get, monkeypatch):
    monkeypatch.setattr(guard, "resolves_locally", lambda address: False)
    with pytest.raises(Unreadable, match="private or local"):
        get("/")
    assert not site.requests


def test_which_addresses_are_public():
    private = "127.0.0.1 10.0.0.1 192.168.0.9 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1%1 fc00::1"
    disguised = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert not any(map(is_public, f"{private} {disguised}".split()))
    assert all(map(is_public, ["11.0.0.1", "2600::1", "64:ff9b::b00:1"]))


def test_one_spelling_of_an_address():
    assert normalised(" HTTP://Example.org:80?utm_source=a&id=2#top") == "http://example.org/?id=2"
    assert [is_address(text) for text in ("https://example.org", "www.example.org", "notes.txt")] == [
        True,
        True,
        False,
    ]
