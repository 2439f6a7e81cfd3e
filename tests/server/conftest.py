import pytest
from fastapi.testclient import TestClient
from serving import fake_service, serving

from sobita.server.app import create_app


@pytest.fixture
def service():
    return fake_service()


@pytest.fixture
def client(service):
    with TestClient(create_app(service), base_url="http://localhost:8500") as client:
        yield client


@pytest.fixture
def url(service):
    with serving(service) as url:
        yield url
