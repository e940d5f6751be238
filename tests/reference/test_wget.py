"""Debian's python3.11-doc, served on loopback and crawled by wget on three nights."""

import mimetypes
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import corpusmill
from tests.support.roots import Decoded

MANUAL = Path("/usr/share/doc/python3.11/html")
MAINTENANCE = b"<title>Maintenance</title><p>We will be back soon."
CHANGED, REMOVED = ("/faq/design.html", "/tutorial/errors.html"), "/faq/gui.html"
MOVED, NEW_HOME = "/tutorial/venv.html", "/tutorial/environments.html"


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        night, path = self.server.night, self.path.partition("?")[0]
        self.server.asked.add(self.path)
        if night == 2 and self.server.is_down(path):
            return self.answer(200, MAINTENANCE)
        if night == 3 and path == MOVED:
            return self.answer(301, b"", Location=NEW_HOME)
        file = MANUAL / (MOVED if night == 3 and path == NEW_HOME else path).lstrip("/")
        if not file.is_file() or (night == 3 and path == REMOVED):
            return self.answer(404, b"<p>Not found.")
        body = file.read_bytes()
        if night == 3 and path in CHANGED:
            body = body.replace(b"</h1>", b"</h1><p>This page was revised last night.</p>")
        return self.answer(200, body, mimetypes.guess_type(path)[0] or "application/octet-stream")

    def answer(self, status, body, content_type="text/html", **headers):
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    if not (MANUAL / "index.html").exists() or not shutil.which("wget"):
        pytest.skip("wget or Debian's python3.11-doc is not installed")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.site = {"/index.html"}, f"http://127.0.0.1:{server.server_port}"
        server.is_down = lambda path: not path.startswith("/tutorial/c")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def crawl(server, night, archive, *options):
    """The maintenance page has no links, so on its night wget is given every known address."""
    time.sleep(1)  # a WARC date has whole seconds
    server.night = night
    archive.parent.mkdir(exist_ok=True)
    paths = sorted(server.asked) if night == 2 else ["/index.html"]
    seeds = "".join(f"{server.site}{path}\n" for path in paths)
    command = ["wget", "--no-config", "--no-proxy", "--quiet"]
    command += [] if night == 2 else ["--recursive", "--level=inf"]
    command += ["--input-file=-", f"--directory-prefix={archive}.files", f"--warc-file={archive}"]
    done = subprocess.run([*command, *options], input=seeds, text=True, check=False, timeout=600)
    assert done.returncode in (0, 8)  # 8 is for a 404
    return f"{archive}.warc.gz"


@pytest.mark.parametrize(
    "scope",
    [
        pytest.param(["--include-directories=/tutorial,/faq,/_static"], id="two books"),
        pytest.param([], id="whole", marks=pytest.mark.long),
    ],
)
def test_three_nights(spark, server, tmp_path, scope):
    root, full, options = tmp_path / "root", tmp_path / "full", {"spark": spark}
    against_first = [f"--warc-dedup={tmp_path / '1.cdx'}", *scope]
    corpusmill.build(
        crawl(server, 1, tmp_path / "1", "--warc-cdx", *scope), root, stages="idf,graph", **options
    )
    first = Decoded(corpusmill.open(root)).documents
    corpusmill.refresh(root, crawl(server, 2, tmp_path / "2", *against_first), **options)
    before = Decoded(corpusmill.open(root)).documents
    corpusmill.refresh(root, crawl(server, 3, tmp_path / "3", *against_first), **options)
    corpusmill.build(crawl(server, 3, tmp_path / "4", *scope), full, stages="idf,graph", **options)

    nightly, expected = (Decoded(corpusmill.open(each)) for each in (root, full))
    for name in ("documents", "idf", "edges"):
        assert getattr(nightly, name) == getattr(expected, name), name
    now, skipped = nightly.documents, nightly.corpus.status()["skipped"]
    print(f"{len(first)}, {len(before)} and {len(now)} documents; skipped: {skipped}")
    assert skipped["revisit record"] > 0.8 * len(now) > 15
    differing = {id for id in first | now if first.get(id) != now.get(id)}
    assert differing == {server.site + path for path in (*CHANGED, REMOVED, MOVED, NEW_HOME)}
    assert corpusmill.diff(root) == {
        "added": sorted(now.keys() - before.keys()),
        "changed": sorted(id for id in now.keys() & before.keys() if now[id] != before[id]),
        "removed": sorted(before.keys() - now.keys()),
    }
