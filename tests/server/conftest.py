import shutil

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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, url):
    """A tab, which must end without a script error or a request to anything but the service."""
    context, faults = browser.new_context(base_url=url, reduced_motion="reduce"), []
    context.set_default_timeout(20_000)
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.removeprefix("blob:").startswith(url) or faults.append(request.url))
    yield page
    context.close()
    assert not faults
