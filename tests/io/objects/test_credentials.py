"""Each kind of credentials, from a mock of its service. Libraries read their variables when they
are imported, so most cases run in a process of their own."""

import hashlib
import json
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from corpusmill.io.objects import credentials
from corpusmill.io.objects.credentials import Credentials
from corpusmill.io.objects.retries import TransientError
from tests.system.identity_service import SUBJECT, inherited_environment, only_these_credentials
from tests.system.object_store import KEY, SECRET

ROLE = "arn:aws:iam::123456789012:role/nightly"
READ_UNTIL_STOPPED = """
import sys, time
from corpusmill.store.storage import storage_at
while storage_at(*sys.argv[1:]).read("stop") is None:
    time.sleep(0.1)
"""


def profile(home, text):
    (home / "config").write_text(f"[profile nightly]\n{text}\n")
    return {"AWS_CONFIG_FILE": str(home / "config"), "AWS_PROFILE": "nightly"}


def assumed_role(identity, home):
    own = f"[profile own]\naws_access_key_id={KEY}\naws_secret_access_key={SECRET}"
    return profile(home, f"role_arn={ROLE}\nsource_profile=own\n{own}")


def web_identity(identity, home):
    (home / "jwt").write_text(SUBJECT)
    return {"AWS_WEB_IDENTITY_TOKEN_FILE": str(home / "jwt"), "AWS_ROLE_ARN": ROLE}


def container_role(identity, home):
    return {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{identity.endpoint}/role"}


def credential_process(identity, home):
    fetch = f"print(__import__('urllib.request').request.urlopen('{identity.endpoint}/role')"
    return profile(home, f'credential_process={sys.executable} -c "{fetch}.read().decode())"')


def single_sign_on(identity, home):
    cache = home / ".aws/sso/cache"
    cache.mkdir(parents=True)
    login = {"accessToken": SUBJECT, "expiresAt": "2999-01-01T00:00:00Z"}
    name = hashlib.sha1(identity.endpoint.encode()).hexdigest()
    (cache / f"{name}.json").write_text(json.dumps(login))
    account = "sso_region=us-east-1\nsso_account_id=123456789012\nsso_role_name=nightly"
    return profile(home, f"sso_start_url={identity.endpoint}\n{account}")


def instance_role(identity, home):
    """The service's address is the mock's, as in every environment here."""
    return {"AWS_EC2_METADATA_DISABLED": "false"}


def google_metadata(identity, home):
    identity.has_google_metadata = True
    return {}


def google_federation(identity, home):
    return identity.federation(home)


def start(program, cloud, environment):
    command = [sys.executable, "-c", program, cloud.at, cloud.proxy.endpoint]
    environment = inherited_environment() | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


LONG = [assumed_role, credential_process, single_sign_on]


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        *(web_identity, container_role, google_metadata, google_federation),
        *(pytest.param(kind, marks=pytest.mark.long) for kind in LONG),
    ],
)
def test_short_lived_credentials_are_renewed_in_time(open_cloud, identity, tmp_path, kind):
    cloud, tokens = open_cloud("gs" if "google" in kind.__name__ else "s3"), set()
    identity.lifetime_seconds = 7

    def stop_at_the_second_token(request):
        tokens.add(identity.token_in(request))
        if len(tokens) == 2:
            cloud.put({"stop": b""})
        return identity.refusal_of(request)

    cloud.proxy.fault = stop_at_the_second_token
    done = start(
        READ_UNTIL_STOPPED, cloud, identity.environment(tmp_path) | kind(identity, tmp_path)
    )
    assert done.returncode == 0, done.stderr
    assert not cloud.proxy.faults and len(identity.expiries) <= 4


@pytest.fixture
def switch_to(identity, tmp_path, open_cloud):
    """Other credentials for Amazon in this process, or none."""
    with ExitStack() as stack:

        def switch_to(kind=lambda identity, home: {}):
            environment = identity.environment(tmp_path) | kind(identity, tmp_path)
            return stack.enter_context(only_these_credentials(environment))

        yield switch_to


@pytest.mark.parametrize("kind", [instance_role, assumed_role, credential_process])
def test_credentials_that_last_are_fetched_once(s3, identity, switch_to, kind):
    switch_to(kind)
    s3.proxy.fault = identity.refusal_of
    assert s3.storage.create("a", b"a") and s3.storage.read("a") == b"a"
    assert len(identity.expiries) == 1


@pytest.mark.parametrize("kind", [container_role, instance_role, google_federation])
def test_a_service_that_is_busy_is_asked_again(open_cloud, identity, switch_to, monkeypatch, kind):
    monkeypatch.setattr("botocore.utils.ContainerMetadataFetcher.SLEEP_TIME", 0)
    cloud = open_cloud("gs" if kind is google_federation else "s3")
    switch_to(kind)
    identity.statuses, cloud.proxy.fault = iter([503, 429, 500] * 3), identity.refusal_of
    assert cloud.storage.create("a", b"a") and not list(identity.statuses)


@pytest.mark.parametrize("kind", [container_role, web_identity, google_federation])
def test_a_service_that_refuses_is_reported(open_cloud, identity, switch_to, monkeypatch, kind):
    monkeypatch.setattr("botocore.utils.ContainerMetadataFetcher.SLEEP_TIME", 0)
    cloud = open_cloud("gs" if kind is google_federation else "s3")
    switch_to(kind)
    identity.statuses = iter([403] * 3)
    with pytest.raises(PermissionError, match=r"cannot get (AWS|Google) credentials"):
        cloud.storage.read("a")
    assert not cloud.proxy.requests


def test_credentials_are_renewed_in_the_middle_of_an_upload(gs, identity, monkeypatch):
    monkeypatch.setattr(credentials, "_LONGEST_USE_SECONDS", 0)
    identity.lifetime_seconds = 100
    gs.storage.overwrite("large", bytes(9 << 20))
    first, *_, last = map(identity.token_in, gs.proxy.requests)
    assert first != last


def test_the_old_ones_serve_while_they_last_and_the_service_is_down(monkeypatch):
    now, answers = [0], [{"token": "a"}]

    def fetch():
        if not answers:
            raise TransientError("down")
        return answers.pop()

    monkeypatch.setattr(credentials, "time", SimpleNamespace(time=lambda: now[0]))
    held = Credentials(SimpleNamespace(fetch=fetch, lasts=lambda s: now[0] + s < 200), "")
    for now[0], seconds in ((0, 60), (50, 10), (100, 30), (190, 3.75)):
        assert held.current() == ({"token": "a"}, seconds)
    now[0] = 200
    with pytest.raises(TransientError):
        held.current()


def refuse_unsigned(request):
    return None if request.headers["Authorization"] else 403


@pytest.mark.slow
def test_without_credentials_a_public_bucket_is_read_and_a_refusal_says_where_they_go(
    cloud, identity, tmp_path
):
    program = """
import sys, corpusmill
from corpusmill.store.storage import storage_at
print(storage_at(*sys.argv[1:]).names("public"))
try:
    corpusmill.open(sys.argv[1], settings={"storage.endpoint": sys.argv[2]})
except corpusmill.CorpusmillError as error:
    print(error)
"""
    cloud.put({"public/a": b"a"})
    cloud.proxy.fault = lambda request: None if "public" in request.path else 403
    done = start(program, cloud, identity.environment(tmp_path))
    names, message = done.stdout.splitlines()
    assert names == "['a']" and "No credentials were found" in message
    places = {"s3": "~/.aws/credentials", "gs": "GOOGLE_APPLICATION_CREDENTIALS"}
    assert places[cloud.scheme] in message and not done.stderr
    assert not [r for r in cloud.proxy.requests if r.headers["Authorization"]]
    assert not identity.expiries  # the instance's role was there to be had, but is turned off


def test_a_process_that_lives_on_finds_credentials_that_come_later(s3, switch_to):
    patch = switch_to()
    s3.proxy.fault = refuse_unsigned
    with pytest.raises(PermissionError, match="No credentials"):
        s3.storage.create("a", b"a")
    patch.setenv("AWS_ACCESS_KEY_ID", KEY)
    patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert s3.storage.create("a", b"a")


@pytest.mark.parametrize(
    ("scheme", "variable", "message"),
    [
        ("s3", "AWS_PROFILE", r"profile \(absent\) could not be found"),
        ("s3", "AWS_ACCESS_KEY_ID", "missing: AWS_SECRET_ACCESS_KEY"),
        ("gs", "GOOGLE_APPLICATION_CREDENTIALS", "absent was not found"),
    ],
)
def test_credentials_that_are_named_wrongly_are_not_taken_for_none(
    open_cloud, switch_to, scheme, variable, message
):
    cloud = open_cloud(scheme)
    switch_to(lambda *_: {variable: "absent"})
    with pytest.raises(PermissionError, match=message):
        cloud.storage.read("a")


def test_keys_may_end_in_a_line_break(s3, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-key\n")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "dummy-token\r")
    assert s3.storage.create("a", b"a")
    assert s3.proxy.requests[-1].headers["x-amz-security-token"] == "dummy-token"
