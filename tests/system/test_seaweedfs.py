"""Against a real S3 server, SeaweedFS, on loopback: as it is, and behind a proxy that throttles."""

import json
import random
import shutil
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import boto3
import psutil
import pytest
from botocore.exceptions import BotoCoreError, ClientError

import corpusmill
from corpusmill.store.probe import probes
from corpusmill.store.storage import storage_at
from tests.support.large_inputs import INPUTS, ingest
from tests.support.roots import ALL_TABLES, Decoded, assert_same, demo_records, jsonl, write_files
from tests.system.faulty_proxy import FaultyProxy
from tests.system.identity_service import IdentityService, only_these_credentials
from tests.system.object_store import ENVIRONMENT, KEY, SECRET
from tests.system.processes import cli, cli_json
from tests.system.test_object_storage import MISHAPS

pytestmark = pytest.mark.long

OUTAGE_SECONDS = 20
RECORDS = demo_records()
FILES = {
    "in/1/a.jsonl": jsonl(RECORDS[:20]),
    "day.jsonl": jsonl([*RECORDS[20:], RECORDS[1] | {"text": "The sun has changed."}]),
    "ids.txt": RECORDS[2]["id"],
    "rival.jsonl": jsonl([{"id": "rival", "text": "A quokka in the sun."}]),
}


def free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def weed_command(folder):
    """The command, and the endpoint of its S3."""
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    services = ("master", "volume", "filer", "s3")
    names = [f"{service}.{port}" for service in services for port in ("port", "port.grpc")]
    options = dict(zip(names, free_ports(len(names)), strict=True)) | {
        **dict.fromkeys(("ip", "ip.bind", "s3.ip.bind"), "127.0.0.1"),
        **dict.fromkeys(("master.telemetry", "s3.iam"), "false"),
        **dict.fromkeys(("s3.port.iceberg", "volume.preStopSeconds", "volume.minFreeSpace"), 0),
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
        "dir": folder,
        "volume.max": 1000,
        "master.volumeSizeLimitMB": 256,
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    return command, f"http://127.0.0.1:{options['s3.port']}"


@pytest.fixture(scope="module")
def weed(tmp_path_factory):
    """A client of it. It and the product have a proxy to the outside that must see nothing."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's `weed` is not on the PATH; conda-forge has it as seaweedfs")
    folder = tmp_path_factory.mktemp("weed")
    command, endpoint = weed_command(folder)
    with IdentityService().running() as outside, (folder / "log").open("w") as log:
        environment = outside.environment(folder)
        with only_these_credentials(environment):
            server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        del environment["HOME"]
        try:
            with only_these_credentials(environment | ENVIRONMENT):
                client = boto3.client("s3", endpoint_url=endpoint)
                wait_until_it_stores(client, server)
                sockets = psutil.Process(server.pid).net_connections()
                assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
                yield client
        finally:
            server.kill()
            server.wait()
    assert outside.strays == []


def wait_until_it_stores(client, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(BotoCoreError, ClientError):
            return new_bucket(client, {"a": b"a"})
        time.sleep(0.5)
    pytest.fail("SeaweedFS has not started; its folder has its log")


def new_bucket(client, files):
    client.create_bucket(Bucket=(name := uuid.uuid4().hex))
    for key, content in files.items():
        client.put_object(Bucket=name, Key=key, Body=content)
    return f"s3://{name}"


def keys_in(client, at):
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=at.removeprefix("s3://"))
    return {item["Key"] for page in pages for item in page.get("Contents", ())}


@pytest.fixture
def proxy(weed, monkeypatch):
    with FaultyProxy(weed.meta.endpoint_url).running() as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        yield proxy


def two_nights(at):
    cli("build", f"{at}/in/*/*.jsonl", "--out", f"{at}/root")
    cli("refresh", f"{at}/root", f"{at}/day.jsonl", "--delete", f"{at}/ids.txt")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("local"), FILES)
    two_nights(folder)
    cli("refresh", folder / "root", folder / "rival.jsonl")
    return folder / "root"


class Throttling:
    """503 for a fifth of the requests, and for all of them for a while after certain ones."""

    def __init__(self, *starts_of_outages):
        self.starts, self._draw, self._end = list(starts_of_outages), random.Random(24), 0

    def __call__(self, request):
        if self.starts and request.method == "PUT" and self.starts[0] in request.path:
            del self.starts[0]
            self._end = time.monotonic() + OUTAGE_SECONDS
        return 503 if time.monotonic() < self._end or self._draw.random() < 0.2 else None


@pytest.mark.parametrize("is_throttled", [False, True])
def test_build_refresh_race_gc_and_search(
    weed, proxy, expected, tmp_path, monkeypatch, is_throttled
):
    at = new_bucket(weed, FILES)
    root = f"{at}/root"
    if is_throttled:  # in a task, as the refresh publishes, and as the writers race
        proxy.fault = Throttling("/tables/postings/", "/00000002.json", "/00000003.json")
    else:
        monkeypatch.setenv("AWS_ENDPOINT_URL", weed.meta.endpoint_url)
    two_nights(at)

    command = [sys.executable, MISHAPS, "race", tmp_path, "refresh", root, f"{at}/rival.jsonl"]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(partial(subprocess.run, capture_output=True), [command] * 2))
    assert sorted(done.returncode for done in runs) == [0, 4], [done.stderr for done in runs]

    before = keys_in(weed, at)
    removed = cli_json("gc", root, "--keep", 1, "--keep-days", 0)
    assert removed["snapshots"] == [1, 2]
    assert before - keys_in(weed, at) == {f"root/{name}" for name in removed["files"]}
    assert not [key for key in before if key.endswith("/") or key.startswith("root/leases")]
    assert cli_json("search", root, "sun quokka") == cli_json("search", expected, "sun quokka")
    assert corpusmill.verify(root)["problems"] == []
    assert_same(Decoded(corpusmill.open(root)), Decoded(corpusmill.open(expected)), ALL_TABLES)
    if is_throttled:
        assert not proxy.fault.starts and len(proxy.faults) > len(proxy.requests) / 6
        print(f"{len(proxy.faults)} of {len(proxy.requests)} requests got 503")


def test_a_job_delivers_and_the_checks_of_doctor_pass(weed, proxy, expected):
    at = new_bucket(weed, {})
    proxy.fault = Throttling()
    assert all(check() for check in probes(storage_at(f"{at}/root")).values())
    assert not keys_in(weed, at) and not storage_at(at).names("")
    cli("lm", "score", expected, expected, "--stupid-backoff", "--output", f"{at}/out")
    parts = range(corpusmill.open(expected).status()["segments"])
    assert keys_in(weed, at) == {"out/_SUCCESS", *(f"out/part-{n:05}.parquet" for n in parts)}
    assert not [request for request in proxy.requests if request.headers["x-amz-copy-source"]]


@pytest.mark.parametrize("name", INPUTS)
def test_an_input_of_100_mb_takes_at_most_20_requests(weed, proxy, tmp_path, name):
    content, count = INPUTS[name](106_000_000)
    assert len(content) >= 100_000_000
    at = new_bucket(weed, {name: content})
    assert ingest(f"{at}/{name}", tmp_path / "root", spark=False) == count
    print(f"{name}: {len(content) / 1e6:.0f} MB in {len(proxy.requests)} requests")
    assert len(proxy.requests) <= 20, [request.headers["Range"] for request in proxy.requests]
