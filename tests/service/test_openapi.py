import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.service.looking import fill

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def document(stack):
    return schemathesis.openapi.from_url(f"{stack.url}/openapi.json")


@pytest.fixture(scope="module")
def target(client):
    collection = client.collection("fuzzed")
    collection.create(model="none")
    fill(collection, 2)
    return collection.name


schema = schemathesis.pytest.from_fixture("document").exclude(operation_id="delete_collection")


@schema.parametrize()
@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_replies_follow_the_document(case, stack, target):
    if "name" in (case.path_parameters or {}):
        case.path_parameters["name"] = target
    case.call_and_validate(headers={"Authorization": f"Bearer {stack.key}"}, checks=CHECKS)
