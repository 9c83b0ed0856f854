import asyncio

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from support.serving import STAFF_KEYS, bearer, serving

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture
async def client(desk):
    async with serving(desk.assistant, staff_keys=STAFF_KEYS) as client:
        yield client


async def test_generated_requests_get_documented_responses_and_never_a_500(client, caplog):
    schema = schemathesis.openapi.from_dict((await client.get("openapi.json")).json())
    statuses = {}

    def try_out(operation, mode):
        @settings(max_examples=15, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            response = case.call_and_validate(
                base_url=str(client.base_url), checks=CHECKS, headers=bearer("manager-key")
            )
            statuses.setdefault(operation.label, set()).add(response.status_code)

        send()

    for found in schema.get_all_operations():
        operation = found.ok()
        await asyncio.to_thread(try_out, operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body:
            await asyncio.to_thread(try_out, operation, schemathesis.GenerationMode.NEGATIVE)

    assert len(statuses) == 26
    assert {200, 400} <= statuses["POST /threads"] & statuses["POST /v1/chat/completions"]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
