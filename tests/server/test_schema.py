import asyncio

import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


async def test_generated_requests_get_documented_responses_and_never_a_500(client, caplog):
    schema = schemathesis.openapi.from_dict((await client.get("openapi.json")).json())
    statuses = {}

    def try_out(operation, mode):
        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            response = case.call_and_validate(base_url=str(client.base_url), checks=CHECKS)
            statuses.setdefault(operation.label, set()).add(response.status_code)

        send()

    for found in schema.get_all_operations():
        operation = found.ok()
        await asyncio.to_thread(try_out, operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body:
            await asyncio.to_thread(try_out, operation, schemathesis.GenerationMode.NEGATIVE)

    assert len(statuses) == 10
    assert {200, 400} <= statuses["POST /threads"] & statuses["POST /v1/chat/completions"]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
