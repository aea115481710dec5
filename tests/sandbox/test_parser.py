import shlex
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogward_boundaries.commands import parse
from cogward_executor.gears.streams import Marked
from cogward_proto.errors import RefusedError

SHELLISH = st.text(" \t\n\r'\"\\;&|<>()`$#*=ab\x00é", max_size=20)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("grep 'a|b' f", ["grep", "a|b", "f"]),
        ('  python3 -c "print(\\"a;b\\")"\r\n', ["python3", "-c", 'print("a;b")']),
        ("git commit -m 'one\n\ntwo $(x)'", ["git", "commit", "-m", "one\n\ntwo $(x)"]),
        ("find . -exec wc {} \\;", ["find", ".", "-exec", "wc", "{}", ";"]),
        ("ls \\\n  -l '' a\\ b $HOME *", ["ls", "-l", "", "a b", "$HOME", "*"]),
    ],
)
def test_quoting_is_a_shells(command, words):
    assert parse(command) == words


@pytest.mark.parametrize(
    "command",
    [
        "true && touch canary", "true > canary", "true|canary", "true;canary", "canary &", "cat <canary",
        "echo $(canary)", 'echo "$(canary)"', "echo `canary`", 'echo "`canary`"', "true\ncanary", "true\rcanary",
        "echo 'canary", "canary\\", "canary\x00", "A=canary true", "'' canary", " ", "canary " * 20_000,
    ],
    ids=lambda command: ascii(command[:20]),
)  # fmt: skip
def test_what_needs_a_shell_is_refused_without_being_quoted(command):
    with pytest.raises(RefusedError) as refusal:
        parse(command)

    assert "canary" not in refusal.value.message


@settings(max_examples=300)
@given(st.lists(SHELLISH.filter(lambda word: "\x00" not in word), max_size=4))
def test_any_words_survive_quoting(words):
    assert parse(shlex.join(["program", *words])) == ["program", *words]


@settings(max_examples=1000)
@given(SHELLISH)
def test_any_text_is_refused_or_split_as_a_shell_would(text):
    with suppress(RefusedError):
        words = parse(text)
        if not {"\n", "$", "`"} & set(text):  # Where shlex is known to differ from a shell.
            assert words == shlex.split(text)


@given(st.binary(max_size=30), st.binary(max_size=10), st.integers(1, 9))
def test_a_gears_output_is_told_from_its_trailer_wherever_it_is_cut(output, trailer, size):
    stream, whole = Marked(b"\0the-mark"), output + b"\0the\0the-mark" + trailer

    before = b"".join(stream.before(whole[at : at + size]) for at in range(0, len(whole), size))

    assert (before, stream.after) == (output + b"\0the", trailer)
