import uuid
from contextlib import ExitStack

import pytest

from corpusmill.store.storage import storage_at
from tests.system.faulty_proxy import FaultyProxy
from tests.system.google_store import GoogleStore
from tests.system.identity_service import IdentityService, only_these_credentials
from tests.system.object_store import ENVIRONMENT, ObjectStore, shorten_retries


@pytest.fixture(scope="session")
def servers():
    with ObjectStore().running() as amazon, GoogleStore().running() as google:
        yield {"s3": amazon, "gs": google}


@pytest.fixture
def identity():
    with IdentityService().running() as service:
        yield service
    assert service.strays == []


class Cloud:
    """A new bucket, which the product reaches through a proxy."""

    def __init__(self, scheme, server, proxy):
        self.scheme, self.server, self.proxy, self.name = scheme, server, proxy, uuid.uuid4().hex
        self.at, self.settings = f"{scheme}://{self.name}", {"storage.endpoint": proxy.endpoint}
        self.storage = storage_at(self.at, proxy.endpoint)
        self.put({})

    def put(self, files):
        self.server.put(self.name, files)

    def contents(self):
        return self.server.contents(self.name)

    def fail(self, faults, when=lambda request: True):
        """Spoil the next such requests, one with each fault."""
        left = iter(faults)
        self.proxy.fault = lambda request: next(left, None) if when(request) else None


@pytest.fixture
def open_cloud(servers, identity, tmp_path):
    environment = identity.environment(tmp_path) | identity.federation(tmp_path) | ENVIRONMENT
    with only_these_credentials(environment) as patch, ExitStack() as proxies:
        shorten_retries(patch, patience_seconds=20)

        def open_cloud(scheme):
            proxy = proxies.enter_context(FaultyProxy(servers[scheme].endpoint).running())
            return Cloud(scheme, servers[scheme], proxy)

        yield open_cloud


@pytest.fixture(params=["s3", "gs"])
def cloud(request, open_cloud):
    return open_cloud(request.param)


@pytest.fixture
def s3(open_cloud):
    return open_cloud("s3")


@pytest.fixture
def gs(open_cloud):
    return open_cloud("gs")
