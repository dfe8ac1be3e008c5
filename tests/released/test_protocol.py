"""Pods run the code of the release that made them for ever, so what they and `up` write to each other may only grow.

A record has each key's text, and for each message whether each of its fields is required.
"""

import json
from pathlib import Path

import pytest

from pulumi_raycluster.agent import idle_protocol, job_protocol, protocol, scaler_protocol, tally

FILES = ["protocol.v1.json", "second/protocol.v2.json", "third/protocol.v3.json"]
RECORDS = {Path(file).stem: json.loads((Path(__file__).parent / file).read_text()) for file in FILES}
TODAY = vars(protocol) | vars(job_protocol) | vars(idle_protocol) | vars(scaler_protocol) | vars(tally)
RENAMED = {"Check": "HttpCheck", "Canary": "TrafficSplit", "Node": "RayNode", "Drain": "DrainStatus"}
#: An agent reads these only from its own report.
PRIVATE = {"Node": {"id"}}


def recorded(part):
    return [
        pytest.param(name, value, id=f"{release}-{name}")
        for release, record in RECORDS.items()
        for name, value in record[part].items()
    ]


@pytest.mark.parametrize(("name", "text"), recorded("keys"))
def test_a_key_keeps_its_text(name, text):
    assert TODAY[name] == text


@pytest.mark.parametrize(("name", "fields"), recorded("messages"))
def test_a_message_keeps_its_fields_and_requires_no_new_one(name, fields):
    message = TODAY[RENAMED.get(name, name)]
    assert fields.keys() <= message.__annotations__.keys()
    required = {field for field, is_required in fields.items() if is_required}
    assert message.__required_keys__ - PRIVATE.get(name, set()) <= required
