"""Requests made up from the OpenAPI description. SOBITA_FUZZ_EXAMPLES sets how many each route gets."""

import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from sobita.core.records import Pair, Term

schemathesis = pytest.importorskip("schemathesis")


def test_schemathesis_finds_no_server_error(url, service):
    service.store.memory("shop", "en", "de", create=True).add(Pair("open", "auf"))
    service.store.glossary("shop", "en", "de", create=True).add(Term("open", "auf"))
    operations = [found.ok() for found in schemathesis.openapi.from_url(f"{url}/api/openapi.json").get_all_operations()]
    assert len(operations) > 30
    for operation in sorted(operations, key=lambda operation: operation.method.lower() == "delete"):

        @settings(
            max_examples=int(os.environ.get("SOBITA_FUZZ_EXAMPLES", 5)),
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy())
        def answers(case):
            assert case.call().status_code < 500

        answers()
