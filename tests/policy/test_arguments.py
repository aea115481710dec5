import pytest

from cogward_boundaries.arguments import check_schema, parse, validate
from cogward_boundaries.redaction import keep_secret, redact
from cogward_proto.errors import RefusedError

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
BACKTRACKS, BAIT = "^(a+)+$", "a" * 5000 + "!"


@pytest.mark.parametrize(
    "text",
    ['{"p":"ab', "[1]", '{"a":"\\ud800"}', '{"a":1e999}', f'{{"a":{2**64}}}', '{"a":' + "[" * 65 + "]" * 65 + "}",
     '{"a":' + "[" * 100_000, '{"a":"' + "x" * 5_000_000 + '"}'],
    ids=lambda text: text[:12],
)  # fmt: skip
def test_broken_or_oversized_arguments_are_refused(text):
    with pytest.raises(RefusedError):
        parse(text)


def test_no_arguments_are_an_empty_object():
    assert parse("") == parse(" {} ") == {}


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        ({"type": "objekt"}, "wrong at"),
        ({"type": "string"}, "must be"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "inside the schema"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "inside the schema"),
        ({"properties": {"a": {"pattern": "(?=a)"}}}, "lookaround"),
        ({"patternProperties": {"a": {}}, "unevaluatedProperties": False}, "additionalProperties"),
        ({"$schema": 5}, "wrong at"),
    ],
)
def test_a_schema_that_cannot_be_applied_is_refused(schema, why):
    with pytest.raises(RefusedError, match=why):
        check_schema(schema)


def test_a_schema_with_local_references_is_applied():
    schema = {
        "$schema": DRAFT_7,
        "properties": {"pattern": {"$ref": "#/definitions/n"}},
        "definitions": {"n": {"type": "integer"}},
    }
    check_schema(schema)
    validate(schema, {"pattern": 1})

    with pytest.raises(RefusedError, match=r"not of type 'integer' - at `\$.pattern`"):
        validate(schema, {"pattern": "1"})


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"properties": {"a": {"pattern": BACKTRACKS}}}, {"a": BAIT}),
        ({"properties": {"a": {"$schema": DRAFT_7, "pattern": BACKTRACKS}}}, {"a": BAIT}),
        ({"patternProperties": {BACKTRACKS: {}}, "additionalProperties": False}, {BAIT: 1}),
        ({"$ref": "#"}, {}),
        ({"$ref": "other.json"}, {}),
        (
            {
                "$ref": "#/$defs/0",
                "$defs": {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
                | {"40": {}},
            },
            {},
        ),
    ],
)
def test_no_schema_makes_checking_endless(schema, arguments):
    with pytest.raises(RefusedError):
        validate(schema, arguments)


def test_a_secret_that_holds_another_is_redacted_whole():
    for n in range(8):
        keep_secret(f"inner-secret-{n}")
        keep_secret(f"inner-secret-{n}-and-its-tail")
        assert redact(f"inner-secret-{n}-and-its-tail") == "[REDACTED]"
