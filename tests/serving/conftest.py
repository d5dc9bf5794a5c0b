import pytest


@pytest.fixture(scope="module")
def endpoints():
    from dockline.gateway.endpoints import Endpoints

    endpoints = Endpoints()
    yield endpoints
    endpoints.close()


@pytest.fixture
def opened(endpoints):
    return lambda tools: endpoints.open(tools, on_unreadable=tools.unreadable.append)
