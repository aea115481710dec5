import json
from uuid import uuid4

import pytest

from cogward_proto import catalog
from cogward_proto.calls import Place
from cogward_proto.messages import Text
from cogward_proto.run_events import CallFinished, CallRequested, Output
from cogward_proto.tools import Tool
from cogward_views.recordings import Matcher, normalised, recording_of

RUN, PLACE = uuid4(), Place(workspace=uuid4(), root=None, hidden=[])
SCHEMA = {"type": "object", "properties": {"n": {"default": 2}}}
OUTSIDE = Tool(
    name="outside", description="", owner="executor", effects=frozenset(), arguments=dict, json_schema=SCHEMA
)
TOOLS = catalog.tools() | {"outside": OUTSIDE}


@pytest.mark.parametrize(
    ("tool", "one", "another", "alike"),
    [
        ("outside", '{"a": [1.0], "b": {"x": 1, "y": 2}}', '{"b":{"y":2,"x":1},"a":[1]}', True),
        ("outside", "", '{"n": 2}', True),
        ("outside", '{"a": 1}', '{"a": true}', False),
        ("outside", '{"a": 1}', '{"a": "1"}', False),
        ("outside", '{"a": [1, 2]}', '{"a": [2, 1]}', False),
        ("outside", '{"path": "./a"}', '{"path": "a"}', False),
        ("read_file", '{"path": "/workspace/a"}', '{"path": "a"}', True),
        ("read_file", '{"path": "../a"}', '{"path": "a"}', False),
        ("read_file", '{"path": 7}', '{"path":7}', True),
        ("read_file", '{"path": "a"', '{"path": "b"', False),
        ("write_file", '{"path": "a", "content": "x"}', '{"path": "a", "content": "x "}', False),
        ("execute_command", '{"command": "ls  \'a\'"}', '{"command": "ls a"}', True),
        ("execute_command", '{"command": "ls \'a b\'"}', '{"command": "ls a b"}', False),
        ("gone", '{"a": 1, "b": 2}', '{"b":2,"a":1}', True),
    ],
)
def test_only_spelling_is_ignored(tool, one, another, alike):
    assert (normalised(TOOLS.get(tool), one, PLACE) == normalised(TOOLS.get(tool), another, PLACE)) == alike


def asked(step):
    tool, path = {"r": "read_file", "w": "write_file"}[step[0]], step[1]
    content = Text(json.dumps({"path": path}))
    return CallRequested(run=RUN, call=uuid4(), tool=tool, exclusive=TOOLS[tool].exclusive, content=content)


@pytest.mark.parametrize(
    ("original", "replayed", "expected"),
    [
        ("ra ra", "ra ra ra", "0 1 1"),
        ("ra wa ra", "ra ra wa ra", "0 0 1 2"),
        ("wa", "wa wa", "0 -"),
        ("wa ra wa ra", "wa ra wa ra", "0 1 2 3"),
        ("wa ra", "ra wa", "1? 0"),
        ("wa wb", "wb wa", "1? 0?"),
    ],
)
def test_which_recorded_call_answers(original, replayed, expected):
    calls = [asked(step) for step in original.split()]
    results = [
        CallFinished(run=RUN, call=c.call, tool=c.tool, outcome="ok", content=Output("")) for c in calls
    ]
    places = {call.call: n for n, call in enumerate(calls)}

    found = Matcher(recording_of([*calls, *results]), TOOLS, PLACE).answers([], map(asked, replayed.split()))

    assert " ".join(f"{places.get(one.recorded, '-')}{'?' * one.reordered}" for one in found) == expected
