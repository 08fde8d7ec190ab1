"""The official JSON Schema Test Suite, against the schema checker and against the whole way to a tool."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, CACHE

pytestmark = pytest.mark.heavy
SUITE = Path(os.environ.get("JSON_SCHEMA_SUITE", CACHE / "json-schema")) / "tests"
DIALECTS = {"draft2020-12": None, "draft2019-09": None, "draft7": "http://json-schema.org/draft-07/schema#"}
# Nothing is fetched, so these cannot pass: they need the suite's own server, or a metaschema.
FETCHES = re.compile(
    r'"\$ref": "https?://json-schema\.org|"\$schema": "http://localhost'
    r'|"\$(dynamicR|r)ef": "[^"]*(tree|extendible-dynamic-ref|detached-dynamicref)\.json'
)


def cases_in(paths, dialect=None):
    for path in paths:
        for group in json.loads(path.read_text()):
            schema = group["schema"]
            text = json.dumps(schema)
            if path.stem == "refRemote" or FETCHES.search(text):
                continue
            if dialect and isinstance(schema, dict):
                schema = {"$schema": dialect} | schema
            for test in group["tests"]:
                name = f"{path.stem}: {group['description']}: {test['description']}"
                yield name, schema, test["data"], test["valid"]


def judged(cases):
    pairs = json.dumps([[schema, value] for _, schema, value, _ in cases])
    done = subprocess.run(
        [BUILD / "tests/judge-values"], input=pairs, capture_output=True, text=True, check=True
    )
    return zip(cases, json.loads(done.stdout), strict=True)


@pytest.mark.parametrize("draft", DIALECTS)
def test_the_required_cases(draft):
    cases = list(cases_in(sorted((SUITE / draft).glob("*.json")), DIALECTS[draft]))
    assert len(cases) > 800
    wrong, converted = [], []
    for (name, schema, value, valid), (accepted, sent) in judged(cases):
        if accepted != valid or (valid and sent != [value] and (value, sent) != ([], [{}])):
            wrong.append(name)
        elif sent and not valid:
            converted.append((schema, sent[0]))
    assert not wrong
    # What is not valid reaches a tool only after a conversion has made it valid, as of {} to [].
    again = [("", schema, value, True) for schema, value in converted]
    assert all(accepted for _, (accepted, _) in judged(again))
    print(f"{draft}: {len(cases)} cases, {len(converted)} converted")


def test_no_format_is_narrower_than_its_definition():
    paths = sorted((SUITE / "draft2020-12/optional/format").glob("*.json"))
    cases = [
        (name, schema | {"type": "string"}, value, valid)
        for name, schema, value, valid in cases_in(paths)
        if valid and isinstance(value, str)
    ]
    assert len(cases) > 100
    assert not [name for (name, *_), (_, sent) in judged(cases) if not sent]
