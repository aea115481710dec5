import subprocess
from itertools import accumulate
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogward_boundaries.diffs import diff
from cogward_boundaries.hidden import is_hidden, suspecter
from cogward_boundaries.paths import normalize
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError

PLACE = Place(workspace=uuid4(), root="/srv/project", hidden=[])


@pytest.mark.parametrize(
    "path",
    ["src/a", "./src//a/", "docs/../src/a", "/srv/project/src/a", "//srv/project/src/a", "/workspace/src/a"],
)
def test_a_path_has_one_spelling(path):
    assert normalize(path, PLACE) == "src/a"


@pytest.mark.parametrize(
    "path",
    [
        "../zzz",
        "a/../../zzz",
        "/etc/zzz",
        "/srv/project2/zzz",
        "file://zzz",
        "file:/zzz",
        "zzz\0",
        "./~/zzz",
        "zzz" * 2000,
    ],
)
def test_a_path_that_is_refused_is_not_quoted(path):
    with pytest.raises(RefusedError) as refusal:
        normalize(path, PLACE)
    assert "zzz" not in refusal.value.message


@given(
    st.lists(st.sampled_from(["..", ".", "/", "/", "a", "~", ":", "file", "/workspace", "/srv/project"])).map(
        "".join
    )
)
def test_a_normalized_path_is_inside_and_stays_as_it_is(path):
    try:
        normal = normalize(path, PLACE)
    except RefusedError:
        return
    assert normal == "." or not {"", ".", ".."} & set(normal.split("/"))
    assert normalize(normal, PLACE) == normal


@pytest.mark.parametrize(
    ("pattern", "hidden", "seen"),
    [
        ("*.pem", "a/b/Key.PEM", "a/pem"),
        ("secrets/", "a/secrets/b", "a/secrets2/b"),
        (".config/gh", "home/.config/gh/hosts", ".config/ghost"),
        ("/build", "build/x", "src/build/x"),
        ("a/**/z", "a/b/c/z/x", "b/z"),
        ("key[0-9]", "key1", "keys"),
        ("caf\u00e9", "cafe\u0301", "cafe"),
        ("*", "a", "."),
        ("*a" * 40 + "b", "a" * 40 + "b", "a" * 200),
    ],
)
def test_hidden_patterns_read_as_in_gitignore(pattern, hidden, seen):
    assert is_hidden(hidden, [pattern])
    assert not is_hidden(seen, [pattern])
    top = next(path for path in accumulate(hidden.split("/"), "{}/{}".format) if is_hidden(path, [pattern]))
    assert suspecter((pattern,))(top.rpartition("/")[2])  # Or a walk would pass it unchecked.


_TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n" * 5, b"d"]), max_size=12).map(b"".join)


@settings(max_examples=60)
@given(_TEXTS, _TEXTS, _TEXTS, _TEXTS)
def test_git_applies_a_diff(tmp_path, start, old, new, end):
    old, new = start + old + end, start + new + end
    (tmp_path / "f").write_bytes(old)
    if old != new:
        subprocess.run(["git", "apply"], input=diff("f", old, new).encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_bytes() == new


def test_a_change_to_every_other_line_of_a_long_file_is_compared_in_bounded_work():
    old = b"".join(b"%d,%s\n" % (n, b"old" if n % 2 else b"same") for n in range(8000))
    lines = diff("a", old, old.replace(b"old", b"new")).splitlines()[3:]
    assert [line[1:] for line in lines if line[0] in " +"] == old.replace(b"old", b"new").decode().split()
    assert " 2,same" in lines and "-7998,same" in lines  # Matching stopped, and the rest is replaced.
