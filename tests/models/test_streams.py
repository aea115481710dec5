import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogward_proto.models import MAX_REPLY
from cogward_proto.run_events import Usage
from cogward_runner.models import ContextOverflowError
from cogward_runner.models.failures import ModelError, failure
from cogward_runner.models.servers import FORMATS
from harness.provider import anthropic_events, delta, events, ollama_lines, openai_text

OPENAI = "openai-compatible"
OSLO = [("get_weather", {"city": "Oslo"})]


def capture(name):
    return (Path(__file__).parent / "captures" / f"{name}.body").read_bytes()


def read(kind, stream, cuts=()):
    reader = FORMATS[kind].reader()
    edges = sorted({0, len(stream), *(cut % (len(stream) + 1) for cut in cuts)})
    pieces = [reader.feed(stream[start:end]) for start, end in pairwise(edges)] + [reader.close()]
    reply = reader.reply()
    assert "".join(pieces) == reply.text
    msgspec.json.encode([pieces, reply])  # It can be sent and logged.
    return reply


def parsed(reply):
    return [(name, json.loads(arguments)) for name, arguments in reply.calls]


def piece(index=None, id_=None, name=None, arguments=None):
    call = {"index": index, "id": id_, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[call])


@pytest.mark.parametrize(
    ("name", "kind", "start", "calls", "usage", "truncated"),
    [
        ("ollama-native-text", "ollama", "I'm glad you're", [], Usage(11, 42), False),
        ("ollama-native-text-length", "ollama", "The capital of", [], Usage(16, 40), True),
        ("ollama-native-toolcall", "ollama", "", OSLO, Usage(309, 34), False),
        ("ollama-openai-toolcall", OPENAI, "", OSLO, Usage(309, 34), False),
        ("llamacpp-openai-text", OPENAI, "Hello!", [], Usage(11, 3, 3), False),
        ("llamacpp-openai-text-length", OPENAI, "The capital", [], Usage(16, 40, 1), True),
        ("llamacpp-openai-toolcall", OPENAI, "", OSLO, Usage(339, 36, 331), False),
    ],
)
def test_real_servers_are_read_whole_or_byte_by_byte(name, kind, start, calls, usage, truncated):
    stream = capture(name)
    reply = read(kind, stream)
    assert reply.text.startswith(start)
    assert (parsed(reply), reply.usage, reply.truncated) == (calls, usage, truncated)
    assert read(kind, stream, range(len(stream))) == reply


def _stream_of(kind, words, value):
    arguments = json.dumps({"v": value}, ensure_ascii=False)
    if kind == "ollama":
        call = {"tool_calls": [{"function": {"name": "t", "arguments": {"v": value}}}]}
        return ollama_lines(*({"content": word} for word in words), call)
    if kind == "anthropic":
        text = [{"type": "text", "text": ""}, *({"text": word} for word in words)]
        use = [{"type": "tool_use", "name": "t", "input": {}}, *({"partial_json": c} for c in arguments)]
        return anthropic_events(text, use)
    sent = [
        *(delta(content=word) for word in words),
        piece(0, "a", "t"),
        *(piece(0, arguments=c) for c in arguments),
    ]
    return events(*(json.dumps(one, ensure_ascii=False).encode() for one in sent), delta("stop"), b"[DONE]")


TEXT = st.lists(
    st.text() | st.sampled_from(["\u2028", "\x85", "\r\n", "\x00", "😀", "[DONE]", "data: ", "{}"])
)


@given(
    st.sampled_from(list(FORMATS)),
    TEXT,
    TEXT,
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.lists(st.integers(0)),
)
def test_any_text_cut_at_any_byte_gives_the_same_reply(kind, words, value, newline, cuts):
    stream = _stream_of(kind, words, "".join(value)).replace(b"\n", newline)
    for where in (cuts, range(min(len(stream), 600))):
        reply = read(kind, stream, where)
        assert (reply.text, parsed(reply)) == ("".join(words), [("t", {"v": "".join(value)})])


def test_halves_of_an_emoji_are_joined_and_a_lone_half_is_replaced():
    texts = [delta(content=text) for text in ("a\ud83d", "\ude00", "\udc00b\ud83d")]
    stream = events(*texts, piece(0, "a", "t", '{"v":"\ud83d'), piece(0, arguments='\ude00"}'), delta("stop"))
    for cuts in ((), range(len(stream))):
        reply = read(OPENAI, stream, cuts)
        assert (reply.text, parsed(reply)) == ("a😀\ufffdb\ufffd", [("t", {"v": "😀"})])


INDEXES = {"right": lambda call, _: call, "none": lambda *_: None, "zero": lambda *_: 0}
IDS = {
    "first": lambda call, part: None if part else f"c{call}",
    "every": lambda call, _: f"c{call}",
    "none": lambda *_: None,
    "empty": lambda *_: "",
    "same": lambda *_: "call_0",
    "fresh": lambda call, part: f"c{call}-{part}",
}


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.text('{}" x', max_size=6)), min_size=1, max_size=4),
    st.sampled_from(list(INDEXES)),
    st.sampled_from(list(IDS)),
    st.integers(1, 30),
    st.booleans(),
)
def test_calls_are_put_together_however_they_are_labelled(calls, indexes, ids, step, header):
    meant, sent = [(name, {"n": n, "v": {"w": value}}) for n, (name, value) in enumerate(calls)], []
    for n, (name, arguments) in enumerate(meant):
        text = json.dumps(arguments)
        parts = [""] * header + [text[at : at + step] for at in range(0, len(text), step)]
        sent += [
            piece(INDEXES[indexes](n, k), IDS[ids](n, k), None if k else name, part)
            for k, part in enumerate(parts)
        ]
    assert parsed(read(OPENAI, events(*sent, delta("stop")))) == meant


X, Y = '{"x":1}', '{"y":2}'


@pytest.mark.parametrize(
    ("pieces", "calls"),
    [
        pytest.param(
            [(0, "a", "t", {"x": 1}), (1, "b", "u", "")], [("t", X), ("u", "{}")], id="object and empty"
        ),
        pytest.param(
            [(0, "a", "t", '{"x"'), (1, "b", "u", '{"y"'), (0, None, None, ":1}"), (1, None, None, ":2}")],
            [("t", X), ("u", Y)],
            id="interleaved by index",
        ),
        pytest.param(
            [(0, "a", "t", '{"x"'), (0, "b", "t", '{"y"'), (0, "a", None, ":1}"), (0, "b", None, ":2}")],
            [("t", X), ("t", Y)],
            id="interleaved by id",
        ),
        pytest.param(
            [(0, "a", "t", '{"x"'), (1, None, None, ":1}")], [("t", X)], id="index counts fragments"
        ),
        pytest.param(
            [(0, "a", "t", '{"x"'), (0, "a", "t", ":1}"), (0, "a", "t", "")], [("t", X)], id="name repeated"
        ),
        pytest.param(
            [(0, "a", "get_", ""), (0, None, "it", ""), (0, None, None, X)], [("get_it", X)], id="name split"
        ),
        pytest.param([(0, "a", None, None), (0, None, "t", X)], [("t", X)], id="name late"),
        pytest.param([(0, "a", "t", "{}"), (0, None, None, X)], [("t", X)], id="placeholder"),
        pytest.param([(0, "a", "t", X), (0, "a", "t", X)], [("t", X)], id="said twice"),
        pytest.param([(0, "a", "t", X), (0, "b", "t", X)], [("t", X), ("t", X)], id="meant twice"),
        pytest.param([(0, "a", "t", '{"p":"ab')], [("t", '{"p":"ab')], id="cut off, not repaired"),
    ],
)
def test_odd_fragments_give_the_calls_that_were_meant(pieces, calls):
    assert read(OPENAI, events(*(piece(*one) for one in pieces), delta("stop"))).calls == calls


def test_a_call_cut_off_before_its_arguments_is_not_a_call_with_none():
    reply = read(OPENAI, events(piece(0, "a", "t", ""), delta("length")))
    assert reply.truncated
    with pytest.raises(json.JSONDecodeError):
        parsed(reply)


def test_noise_is_skipped_and_late_usage_is_read():
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    noise = b"\xef\xbb\xbf: hello\n\nid: 1\nretry: 5\ndata:\n\nevent: ping\n\n" + events({"choices": []}, {})
    split = b'data: {"choices":\ndata: [{"delta": {"content": "hi"}}]}\n\n'
    reply = read(OPENAI, noise + split + events(delta("stop"), usage).rstrip())
    assert (reply.text, reply.usage) == ("hi", Usage(7, 2))


@pytest.mark.parametrize("count", [None, 0, -1, "9", 10**30])
def test_usage_that_makes_no_sense_is_unknown(count):
    usage = {"usage": {"prompt_tokens": count, "completion_tokens": 0}}
    assert read(OPENAI, events(delta("stop", content="hi"), usage)).usage is None


def test_a_server_that_does_not_stream_is_understood():
    calls = [{"function": {"name": "t", "arguments": X}}] * 2
    whole = {"choices": [{"message": {"content": "hi", "tool_calls": calls}}]}
    reply = read(OPENAI, json.dumps(whole, indent=2).encode())
    assert (reply.text, reply.calls) == ("hi", [("t", X), ("t", X)])


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "stream",
    [
        events({"error": {"message": "it broke"}}),
        events({"error": "it broke"}),
        b'event: error\ndata: {"message": "it broke"}\n\n',
        b"event: error\ndata: it broke\n\n",
        b'error: {"message": "it broke"}\n\n',
        b'{"error": "it broke"}',
        b'[{\n  "error": {\n    "message": "it broke"\n  }\n}]\n',
        b"<html>it broke</html>",
    ],
)
def test_an_error_inside_a_stream_is_raised_with_its_message(kind, stream):
    with pytest.raises(ModelError, match="it broke"):
        read(kind, stream)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_stream_that_just_ends_is_an_error_worth_a_retry(kind):
    stream = _stream_of(kind, ["a", "b"], "c")
    finish = stream.index({"ollama": b'"done"', "anthropic": b"end_turn", OPENAI: b'"stop"'}[kind])
    for end in range(0, finish, 7):
        with pytest.raises(ModelError):
            read(kind, stream[:end])
    with pytest.raises(ModelError) as raised:
        read(kind, stream[: stream.rindex(b"\n", 0, finish) + 1])
    assert raised.value.passing


def test_an_endless_reply_is_refused():
    with pytest.raises(ModelError, match="too long"):
        read(OPENAI, openai_text("x" * (MAX_REPLY + 1)))


_KEYS = """choices delta message content tool_calls function name arguments index id usage type text done
    finish_reason content_block partial_json thinking signature prompt_tokens reasoning_details input"""
_WORDS = [
    "content_block_delta",
    "message_delta",
    "message_stop",
    "tool_use",
    "text",
    "thinking",
    "\ud83d",
    "{}",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(_WORDS),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@given(
    st.sampled_from(list(FORMATS)),
    st.lists(st.tuples(st.integers(0), JSON), max_size=4),
    st.binary(max_size=4),
)
def test_no_stream_raises_anything_but_a_model_error(kind, edits, junk):
    lines = [line.removeprefix(b"data: ") for line in _stream_of(kind, ["a"], "").splitlines()]
    sent = [json.loads(line) for line in lines if line.startswith(b"{")]
    for at, value in edits:
        places = list(_places(sent))
        holder, key = places[at % len(places)]
        holder[key] = value
    stream = events(*sent)
    for damaged in (stream, stream[: len(stream) // 2] + junk + stream[len(stream) // 2 :]):
        with suppress(ModelError):
            read(kind, damaged)


@given(st.lists(st.tuples(
    st.sampled_from([None, 0, 1, -1]), st.sampled_from([None, "", "a", "b"]), st.sampled_from([None, "t", "u"]),
    st.sampled_from([None, "", "{", "}", X, '"x":1']),
), max_size=8))  # fmt: skip
def test_assembling_invents_no_arguments(pieces):
    reply = read(OPENAI, events(*(piece(*one) for one in pieces), delta("stop")))
    written = sum(len(arguments) for _, arguments in reply.calls if arguments != "{}")
    assert len(reply.calls) <= len(pieces)
    assert written <= sum(len(one[3] or "") for one in pieces)


@pytest.mark.parametrize(
    "body",
    [
        capture("ollama-native-overflow-truncate-false"),
        capture("llamacpp-openai-overflow"),
        b'{"error": {"code": "context_length_exceeded", "message": "too many"}}',
        b'{"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"}}',
    ],
)
def test_a_prompt_that_is_too_long_is_told_apart(body):
    assert isinstance(failure(body, 400), ContextOverflowError)


@pytest.mark.parametrize(
    ("name", "status", "hint"),
    [("no-tools-support", 400, "give the agent no tools"), ("unknown-model", 404, "the model's name")],
)
def test_ollamas_refusals_say_what_to_do(name, status, hint):
    error = failure(capture(f"ollama-native-{name}"), status)
    assert hint in error.message
    assert not error.passing


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": "9"}, 9),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
    ],
)
def test_the_pause_that_a_server_asks_for_is_read(headers, wait):
    assert failure(b"", 429, headers).wait == wait
