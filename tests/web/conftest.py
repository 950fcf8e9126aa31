import pytest

from tests.web.site_server import Site


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Site() as server:
        yield server


@pytest.fixture
def other():
    with Site() as server:
        yield server
