import pytest

from cogward_boundaries.mcp_tools import alias, path_arguments
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import McpDefinition
from cogward_settings.loading import load_settings

TEXT = {"type": "string"}


@pytest.fixture
def servers(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_text(f"mcp:\n  servers:\n{text}")
        return load_settings(config=tmp_path / "config.yaml").mcp.named

    return load


def test_every_key_of_a_cognis_server_loads(servers):
    text = """
    key:
      name: files
      transport: stdio
      command: npx
      args: ["-y", some-server, 8080]
      env: {NODE_ENV: production, DEBUG: true, GIT_AUTHOR_NAME: Somebody, SSH_KEY_PATH: /keys/one}
      cwd: .
      enabled: true
    """
    server = servers(text)["files"]

    assert (server.runs, server.env["DEBUG"]) == ("npx -y some-server 8080", "true")
    assert list(filter(None, server.secrets())) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("    a: {comand: x}", "did you mean 'command'"),
        ("    a: {transport: stdio}", "a command or a url"),
        ("    a: {url: 'http://a.test', network: false}", "with a command"),
        ("    a: {command: x}\n    b: {command: x, name: a}", "a name of its own"),
    ],
)
def test_a_mistaken_server_is_an_error_with_its_line(servers, text, said):
    with pytest.raises(RefusedError, match=rf"config.yaml:\d+: .*{said}"):
        servers(text)


def test_a_command_line_is_shown_without_its_secrets(servers):
    found = servers("    a: {command: x, args: [--token, abc, --api-key=def, 'postgres://me:ghi@db.test']}")

    assert found["a"].runs == "x --token *** --api-key=*** postgres://me:***@db.test"


def test_no_two_tools_share_an_alias():
    pairs = [("a", "b__c"), ("a__b", "c"), ("a_", "b"), ("a", "_b"), ("a", "x.y"), ("a", "x_y"), ("a.x", "y")]
    pairs += [("a", "n" * 70), ("a", "n" * 71)]

    assert len({alias(*pair) for pair in pairs}) == len(pairs)


@pytest.mark.parametrize(
    ("description", "paths", "others"),
    [
        ("Move a file.", ["source", "destination", "repo_path", "filePath", "file_name", "cwd"], ["target"]),
        ("Translate text.", ["output_dir"], ["source", "profile", "json_path", "xpath", "file_text"]),
    ],
)
def test_path_arguments_are_told_by_their_names(description, paths, others):
    properties = dict.fromkeys(paths + others, TEXT) | {"max_files": {"type": "integer"}}
    tool = McpDefinition("tool", description, {"properties": properties})

    assert path_arguments(tool, None) == tuple(paths)
    assert path_arguments(tool, others[:1]) == tuple(others[:1])
