import pytest

from tests.run.flaky import FlakyAgent


@pytest.fixture
def flaky(cli, monkeypatch):
    return FlakyAgent(monkeypatch)
