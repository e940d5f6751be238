"""Every kind of request, against every kind of passing failure."""

import io
import itertools
import multiprocessing
import random
import threading
from types import SimpleNamespace

import pytest
from werkzeug.serving import make_ssl_devcert

import corpusmill
from corpusmill.io.objects import bucket, retries
from corpusmill.io.objects.retries import TransientError, retrying
from corpusmill.store.leases import hold
from corpusmill.store.storage import storage_at
from tests.system.faulty_proxy import LoopbackService
from tests.system.object_store import KEY, SECRET, shorten_retries

LARGE = random.Random(1).randbytes(bucket.PART_BYTES + 1000)


@pytest.fixture
def waits(monkeypatch):
    """They take no time, and the clock is their sum."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=lambda: 1 + sum(waits))
    monkeypatch.setattr(retries, "time", clock)
    return waits


def test_waits_double_for_about_a_minute(waits, log, caplog):
    def attempt():
        raise TransientError("busy")

    with pytest.raises(OSError, match=r"busy \(tried for 6\d s\)") as raised:
        retrying(attempt, "s3://a/b")
    assert not isinstance(
        raised.value, TransientError
    )  # or a caller would go on for another minute
    for number, wait in enumerate(waits):
        assert 0.5 <= wait / min(0.1 * 2**number, 8) <= 1
    assert caplog.messages == ["s3://a/b: busy. Trying again."]


def write(storage, name, content):
    with storage.write(name) as stream:
        stream.write(content)


def read_as_file(storage, name):
    with storage.open(name) as file:
        return file.read()


@pytest.mark.parametrize("fault", [408, 429, 500, 502, 503, 504, "reset", "lost", "cut"])
def test_every_operation_outlasts(cloud, fault):
    cloud.put({"d/a": b"0123456789", "d/e/b": b"b", "old": b"x"})
    storage = cloud.storage
    operations = [
        (lambda: storage.names("d"), ["a", "e"]),
        (lambda: [file.name for file in storage.files("d")], ["d/a", "d/e/b"]),
        (lambda: storage.sizes(["d/a"]), [10]),
        (lambda: storage.read("d/a"), b"0123456789"),
        (lambda: read_as_file(storage, "d/a"), b"0123456789"),
        (lambda: write(storage, "new", b"new"), None),
        (lambda: storage.create("record", b"mine"), True),
        (lambda: storage.create("d/a", b"mine"), False),
        (lambda: storage.delete("old"), None),
    ]
    for operation, expected in operations:
        before = len(cloud.proxy.faults)
        cloud.fail([fault] * 3)
        assert operation() == expected
        assert len(cloud.proxy.faults) > before
    assert cloud.contents() == {
        "d/a": b"0123456789",
        "d/e/b": b"b",
        "new": b"new",
        "record": b"mine",
    }


@pytest.mark.parametrize("fault", [429, 503, "reset", "lost"])
def test_each_request_of_an_upload_in_parts_may_fail(gs, fault):
    seen = set()

    def first_of_its_kind(request):
        kind = request.method, request.path.partition("uploadId")[0]
        return kind not in seen and not seen.add(kind)

    gs.fail(itertools.repeat(fault), first_of_its_kind)
    write(gs.storage, "large", LARGE)
    assert gs.contents() == {"large": LARGE} and len(gs.proxy.faults) >= 4


def test_a_silent_store_is_asked_again(cloud, monkeypatch):
    monkeypatch.setattr(bucket, "_SINGLE", bucket._Policy(0, 0.3))
    for operation in (lambda: cloud.storage.create("a", b"a"), lambda: cloud.storage.read("a")):
        cloud.fail(["silence"])
        assert operation()
    assert cloud.proxy.faults == ["silence"] * 2


def test_a_listing_of_many_pages_gets_through_a_throttled_store(gs):
    gs.put({f"{n:04}": b"x" for n in range(1000)})
    gs.fail(itertools.cycle([None, 503]))
    assert len(gs.storage.files("")) == len(gs.storage.names("")) == 1000


def is_put(request):
    return request.method == "PUT"


@pytest.mark.parametrize("rival", [None, b"theirs"])
def test_a_conflict_decides_nothing(cloud, rival):
    cloud.put({"record": rival} if rival else {})
    cloud.fail([409] * 3, is_put)
    assert cloud.storage.create("record", b"mine") is (rival is None)
    assert cloud.contents() == {"record": rival or b"mine"} and len(cloud.proxy.faults) == 3


def test_a_conflict_that_lasts_is_an_error(cloud, monkeypatch):
    shorten_retries(monkeypatch, patience_seconds=0.05)
    cloud.fail(itertools.repeat(409), is_put)
    with pytest.raises(OSError, match="409 Conflict"):
        cloud.storage.create("record", b"mine")


@pytest.mark.parametrize("status", [400, 401, 403, 501])
def test_a_lasting_failure_takes_one_request(cloud, status):
    cloud.fail(itertools.repeat(status))
    for operation in (cloud.storage.read, cloud.storage.files, cloud.storage.delete):
        with pytest.raises(OSError, match=f"answered {status}"):
            operation("a")
    assert len(cloud.proxy.requests) == 3


def test_a_missing_bucket_is_named_at_once(cloud):
    with pytest.raises(OSError, match="there is no bucket absent at http"):
        write(storage_at(f"{cloud.scheme}://absent", cloud.proxy.endpoint), "a", b"")
    assert len(cloud.proxy.requests) == 1


@pytest.mark.parametrize("end", [":1 2", ":port", ":1/a b"])
def test_an_endpoint_that_is_no_url_is_refused(s3, end):
    with pytest.raises(corpusmill.InputError, match="is no URL"):
        storage_at(s3.at, f"http://127.0.0.1{end}").read("a")


class Tattler(LoopbackService):
    """S3 repeats the key, or the whole signed request, when it refuses one."""

    def answer(self, handler, body):
        said = "<Code>InvalidAccessKeyId</Code><Message>No such key.</Message>"
        handler.send(403, f"<Error>{said}<Request>{KEY} {SECRET}</Request></Error>")


def test_a_refusal_says_whose_credentials_and_repeats_none(s3):
    with Tattler().running() as store, pytest.raises(PermissionError) as raised:
        storage_at("s3://any", store.endpoint).read("a")
    assert str(raised.value) == (
        "the store answered 403 Forbidden: InvalidAccessKeyId: No such key. "
        "The credentials came from the environment."
    )


def test_a_certificate_that_fails_is_reported_at_once(s3, tmp_path):
    certificate, key = make_ssl_devcert(str(tmp_path / "own"), host="localhost")
    store = Tattler()
    store.use_tls(certificate, key)
    with store.running(), pytest.raises(OSError, match=r"certificate fails.*SSL_CERT_FILE$"):
        storage_at("s3://any", f"https://{store.host}").read("a")


class Amazon(LoopbackService):
    """It serves a bucket only at the endpoint of its region."""

    def __init__(self, failures):
        super().__init__()
        self.failures, self.signatures = iter(failures), []

    def answer(self, handler, body):
        if handler.path.startswith("/eu-north-1/"):
            self.signatures.append(handler.headers["Authorization"])
            handler.send(200, "content", {"ETag": '"a"'})
        elif status := next(self.failures, None):
            handler.send(status)
        else:
            handler.send(301, "", {"x-amz-bucket-region": "eu-north-1"})


def test_the_region_of_a_bucket_is_looked_up_with_retries(s3, monkeypatch):
    with Amazon([503, 500, 429]).running() as amazon:
        endpoints = f"{amazon.endpoint}/{{}}".format
        monkeypatch.setattr("corpusmill.io.objects.aws.regional_endpoint", endpoints)
        assert storage_at(s3.at).read("a") == b"content"
    assert "/eu-north-1/s3/" in amazon.signatures[0] and not list(amazon.failures)


def test_an_upload_that_is_interrupted_leaves_nothing(gs):
    class Interrupted(io.BytesIO):
        def read(self, size):
            if self.tell() > bucket.PART_BYTES:
                raise KeyboardInterrupt
            return super().read(size)

    gs.put({"out": b"before"})
    uploads = set(gs.server.uploads)
    with pytest.raises(KeyboardInterrupt):
        bucket.open_bucket("gs", gs.name, gs.proxy.endpoint).upload("out", Interrupted(LARGE * 2))
    assert any(request.path.endswith("?uploads=") for request in gs.proxy.requests)
    assert gs.contents() == {"out": b"before"} and gs.server.uploads.keys() == uploads


def test_a_renewal_that_is_retried_does_not_outlive_its_lease(gs, monkeypatch):
    monkeypatch.setattr("corpusmill.store.leases._RENEWAL_SECONDS", 0.01)
    is_failing, threads = threading.Event(), set(threading.enumerate())
    with hold(gs.storage, "writer"):
        renewers = [t for t in set(threading.enumerate()) - threads if "renewing" in t.name]
        gs.fail([503] * 8, lambda request: is_put(request) and not is_failing.set())
        assert is_failing.wait(20)
    renewers[0].join()
    assert gs.contents() == {} and len(gs.proxy.faults) == 8


def test_a_store_that_stays_down_fails_the_command(cloud, monkeypatch):
    shorten_retries(monkeypatch, patience_seconds=0.05)
    cloud.fail(itertools.repeat(503))
    with pytest.raises(corpusmill.CorpusmillError, match=r"cannot read.*503.*tried for") as raised:
        corpusmill.open(cloud.at, settings=cloud.settings)
    assert raised.value.exit_code == 1


@pytest.mark.parametrize("endpoint", ["key:hush@127.0.0.1:9", "http://127.0.0.1:9/?key=hush"])
def test_an_endpoint_with_a_secret_is_not_repeated(s3, monkeypatch, endpoint):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    with pytest.raises(corpusmill.InputError) as raised:
        storage_at(s3.at).read("a")
    assert "hush" not in str(raised.value)


def test_a_forked_process_is_refused_and_does_not_hang(s3):
    assert s3.storage.read("a") is None
    with multiprocessing.get_context("fork").Pool(1) as pool:
        answer = pool.apply_async(s3.storage.read, ["a"])
        with pytest.raises(corpusmill.CorpusmillError, match="spawn"):
            answer.get(timeout=60)
