"""Runs against each kind of provider, and the catalog, through the API."""

import json
import os

import pytest

from harness.api import eventually, unique
from harness.provider import (
    Answer,
    MockProvider,
    add_model,
    anthropic_events,
    delta,
    events,
    ollama_lines,
    openai_text,
    self_signed,
)
from harness.tables import read_models

OPENAI = "openai-compatible"
READ = {"index": 0, "id": "a", "function": {"name": "read_file", "arguments": '{"path": "a.txt"}'}}
AT_ONCE = {"retry-after-ms": "1"}


def error(status, message, headers=AT_ONCE, **more):
    return Answer(json.dumps({"error": {"message": message, **more}}).encode(), status, headers)


def test_ollama_is_told_its_window_and_never_to_truncate(served, mock):
    call = {
        "thinking": "hm",
        "tool_calls": [{"function": {"name": "read_file", "arguments": {"path": "a.txt"}}}],
    }
    answer = ollama_lines({"content": "Done."}, prompt_eval_count=30, eval_count=2)
    workspace = served("ollama", ollama_lines(call), answer, model={"window": 9000})
    (workspace.root / "a.txt").write_text("inside")
    run = workspace.run("Read it.")
    assert (run["output"], run["usage"]["input_tokens"], run["usage"]["unreported_calls"]) == ("Done.", 30, 1)
    last = mock.chats[-1]
    assert (last.path, last.body["options"]) == ("/api/chat", {"num_ctx": 9000})
    assert last.body["truncate"] is last.body["shift"] is False
    said, result = last.body["messages"][-2:]
    assert (said["thinking"], said["tool_calls"][0]["function"]["arguments"]) == ("hm", {"path": "a.txt"})
    assert "inside" in result["content"]


def without_marks(value):
    return json.loads(json.dumps(value).replace(', "cache_control": {"type": "ephemeral"}', ""))


def test_anthropic_gets_its_thinking_back_and_a_prefix_that_it_can_cache(served, mock):
    first = anthropic_events(
        [{"type": "thinking", "thinking": ""}, {"thinking": "h"}, {"thinking": "m"}, {"signature": "sig"}],
        [{"type": "text", "text": ""}, {"text": "Reading."}],
        [{"type": "redacted_thinking", "data": "xyz"}],
        [
            {"type": "tool_use", "id": "t", "name": "read_file", "input": {}},
            {"partial_json": '{"path": "a.txt"}'},
        ],
        stop="tool_use",
        usage={"input_tokens": 10, "cache_creation_input_tokens": 1000},
    )
    usage = {"input_tokens": 30, "cache_read_input_tokens": 1000}
    second = anthropic_events([{"type": "text", "text": ""}, {"text": "Done."}], usage=usage)
    prices = {"input": 3, "output": 15, "cached": 0.3, "cache_write": 3.75}
    workspace = served("anthropic", first, second, api_key="sk-ant-test-key", model={"prices": prices})
    run = workspace.run("Read it.")
    spent = run["usage"]
    assert (run["output"], spent["input_tokens"], spent["cached_tokens"]) == ("Done.", 2040, 1000)
    assert spent["cost"] == pytest.approx((40 * 3 + 40 * 15 + 1000 * 0.3 + 1000 * 3.75) / 1e6)
    one, two = mock.chats
    assert (two.path, two.headers["x-api-key"]) == ("/v1/messages", "sk-ant-test-key")
    assert (one.body["system"], one.body["tools"]) == (two.body["system"], two.body["tools"])
    assert without_marks(two.body["messages"][:1]) == without_marks(one.body["messages"])
    assert "cache_control" in two.body["messages"][-1]["content"][-1]
    said, (result,) = (message["content"] for message in two.body["messages"][1:])
    assert said[:3] == [
        {"type": "thinking", "thinking": "hm", "signature": "sig"},
        {"type": "text", "text": "Reading."},
        {"type": "redacted_thinking", "data": "xyz"},
    ]
    assert (result["tool_use_id"], result["is_error"]) == (said[3]["id"], True)


def test_reasoning_beside_a_call_is_sent_back(served, mock):
    signed = READ | {"extra_content": {"google": {"thought_signature": "sig"}}}
    first = events(delta(reasoning_content="hm"), delta("stop", tool_calls=[signed]))
    assert served(OPENAI, first, openai_text("Done.")).run("Go.")["output"] == "Done."
    said = mock.chats[1].body["messages"][-2]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"]) == (
        "hm",
        signed["extra_content"],
    )


def test_arguments_that_were_cut_off_get_an_error_and_the_history_stays_valid(served, mock):
    cut = {"index": 0, "function": {"name": "write_file", "arguments": '{"path": "b.txt", "content": "ab'}}
    workspace = served(OPENAI, events(delta("length", tool_calls=[cut])), openai_text("Sorry."))
    assert workspace.run("Go.")["output"] == "Sorry."
    assert json.loads(mock.chats[1].body["messages"][-2]["tool_calls"][0]["function"]["arguments"]) == {}
    assert not (workspace.root / "b.txt").exists()


def test_passing_faults_are_retried_after_the_pause_that_was_asked_for(served, mock):
    faults = [error(429, "slow down", {"retry-after-ms": "700", "retry-after": "100"})]
    faults += [error(status, "later") for status in (408, 500, 529)]
    assert served(OPENAI, *faults, openai_text("Done."), retries=4).run("Go.")["output"] == "Done."
    assert mock.chats[1].at - mock.chats[0].at >= 0.7


@pytest.mark.parametrize(
    ("answer", "tries", "words"),
    [
        (error(429, "no credit", code="insufficient_quota"), 1, "no credit"),
        (error(400, "bad field"), 1, "bad field"),
        (error(503, "still down"), 4, "still down"),
        (error(429, "tomorrow", {"retry-after": "86400"}), 1, "try again in 86400 s"),
    ],
)
def test_a_lasting_fault_fails_the_run_with_the_servers_words(served, mock, answer, tries, words):
    run = served(OPENAI, *[answer] * 5).run("Go.")
    assert (run["status"], len(mock.chats)) == ("failed", tries)
    assert words in run["error"]


@pytest.mark.parametrize("end", [b"", events({"error": {"message": "it broke"}})])
def test_no_call_of_a_broken_reply_runs(served, mock, end):
    workspace = served(OPENAI, events(delta(content="Half", tool_calls=[READ])) + end, openai_text("Whole."))
    run = workspace.run("Go.")
    assert run["output"] == "Whole."
    assert "read_file" not in json.dumps(workspace.api.timeline(run))


def test_the_deadline_follows_tokens_and_not_keep_alives(served):
    slow = [part for _ in range(6) for part in (events(delta(content="a")), 0.25)]
    stuck = [events(delta(content="a")), *[b": still here\n\n", 0.1] * 900]
    left_open = [openai_text("Done."), 90]
    workspace = served(OPENAI, Answer([*slow, openai_text("")]), Answer(stuck), Answer(left_open), timeout=1)
    assert workspace.run("Go.")["output"] == "aaaaaa"
    assert "sent nothing for 1 s" in workspace.run("Go.")["error"]
    assert workspace.run("Go.")["output"] == "Done."


def test_a_server_must_have_a_trusted_certificate(own, trusted, tmp_path):
    with MockProvider(trusted) as good, MockProvider(self_signed(tmp_path / "stranger.pem")) as bad:
        good.answers.append(openai_text("Done."))
        runs = [own.workspace(model=add_model(own, one.url)["name"]).run("Go.") for one in (good, bad)]
    assert runs[0]["output"] == "Done."
    assert "certificate" in runs[1]["error"]
    assert not bad.seen


@pytest.mark.slow
@pytest.mark.parametrize("retries", [0, 3])
def test_stopping_the_server_in_a_reply_does_not_fail_the_run(own, served, mock, retries):
    endless = Answer([events(delta(content="Half")), 90])
    run = served(OPENAI, endless, openai_text("Whole."), retries=retries).start("Go.")
    eventually(lambda: mock.chats)
    own.stop()
    assert own.start().api.wait(run)["output"] == "Whole."
    assert "Traceback" not in own.log.read_text()


def test_a_redirect_is_not_followed(served):
    with MockProvider() as elsewhere:
        run = served(OPENAI, Answer(b"", 307, {"location": elsewhere.url})).run("Go.")
    assert "redirects are not followed" in run["error"]
    assert not elsewhere.seen


def test_an_ollama_model_that_runs_elsewhere_gets_no_prompt_until_that_is_allowed(served, mock):
    mock.pages["/api/show"] = {"remote_host": "https://far.example"}
    assert "allow_remote" in served("ollama").run("Secret.")["error"]
    assert "allow_remote" in served(OPENAI, model={"model": "big:120b-cloud"}).run("Secret.")["error"]
    mock.pages = {"/api/tags": {"models": [{"name": "M:latest", "remote_host": "https://far.example"}]}}
    assert "allow_remote" in served("ollama").run("Secret.")["error"]
    assert not mock.chats
    assert served("ollama", ollama_lines({"content": "Hi."}), allow_remote=True).run("Go.")["output"] == "Hi."


def test_a_proxy_carries_prompts_only_when_the_provider_names_it(start_server, mock):
    with MockProvider() as proxy:
        variables = dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY"), proxy.url)
        config = {"model": {"endpoint": mock.url + "/", "api_key_env": "THE_KEY"}}
        server = start_server(
            config, env=variables | {"THE_KEY": "sk-configured", "COGWARD_MODEL_ALLOW_REMOTE": "true"}
        )
        mock.answers.append(openai_text("Direct."))
        assert server.workspace().run("Go.")["output"] == "Direct."
        assert mock.chats[0].headers["authorization"] == "Bearer sk-configured"
        assert server.api.get("/providers/default")["allow_remote"]
        assert not proxy.seen
        proxy.answers.append(openai_text("Carried."))
        carried = add_model(server, mock.url, proxy=proxy.url)
        assert server.workspace(model=carried["name"]).run("Go.")["output"] == "Carried."
        borrower = {"name": "borrower", "kind": OPENAI, "endpoint": proxy.url, "api_key_env": "THE_KEY"}
        assert "its own key" in server.api.post("/providers", borrower, expect=400)["detail"]


def test_a_local_server_needs_no_key_in_the_variable_that_is_named(served, mock):
    local = served("ollama", ollama_lines({"content": "Hi."}), api_key_env="UNSET_KEY")
    assert local.run("Go.")["output"] == "Hi."
    assert "authorization" not in mock.chats[0].headers
    assert "UNSET_KEY" in served(api_key_env="UNSET_KEY", allow_remote=True).run("Go.")["error"]


def stored_text(server):
    tables = server.sql(
        "select schemaname || '.' || tablename from pg_tables where schemaname !~ '^(pg_|inform)'"
    )
    rows = server.sql(" union all ".join(f"select t::text from {table} t" for (table,) in tables))
    return "".join(row[0] for row in rows) + server.log.read_text()


def test_a_stored_key_reaches_its_provider_and_nothing_else(own, served, mock):
    key = unique("sk-stored")
    workspace = served(OPENAI, error(401, f"Incorrect key {key}"), api_key=f" {key}\n")
    run = workspace.run(f"My key is {key}.")
    assert mock.chats[0].headers["authorization"] == f"Bearer {key}"
    assert "Incorrect key [REDACTED]" in run["error"]
    everything = json.dumps([own.api.get("/providers"), mock.chats[0].body]) + stored_text(own)
    assert key not in everything
    assert key.encode().hex() not in everything


@pytest.mark.slow
def test_every_runner_redacts_a_key_that_it_has_never_used(start_server, mock):
    server, key = start_server(flags=["--runners", "2"]), unique("sk-unused")
    workspace = server.workspace()
    add_model(server, mock.url, api_key=key)
    assert {workspace.run(f"Key {key}")["input"] for _ in range(12)} == {"Key [REDACTED]"}


@pytest.mark.parametrize("key", [{"api_key": "sk-stored-key"}, {"api_key_env": "TEST_MODEL_KEY"}])
def test_a_new_url_needs_the_key_again(own, mock, key):
    path = f"/providers/{add_model(own, mock.url, **key)['provider']}"
    own.api.patch(path, {"endpoint": f"{mock.url}/v1/", "timeout": 9})  # The same place.
    for change in ({"endpoint": f"{mock.url}/other"}, {"proxy": mock.url, "allow_remote": True}):
        assert "key again" in own.api.patch(path, change, expect=400)["detail"]
    own.api.patch(path, {"endpoint": f"{mock.url}/other", **key})
    own.api.post(f"{path}/test")
    assert mock.seen[-1].headers["authorization"] in (
        "Bearer sk-stored-key",
        "Bearer sk-from-the-environment",
    )
    own.api.patch(path, {"api_key": None})
    own.api.post(f"{path}/test")
    assert "authorization" not in mock.seen[-1].headers


def test_a_key_cannot_be_moved_to_another_url_in_the_database(own, mock):
    name = add_model(own, mock.url, api_key="sk-stored-key")["provider"]
    move = """update registry.providers set provider = provider || jsonb_build_object('endpoint', $2::text)
        where name = $1"""
    own.sql(move, name, f"{mock.url}/other")
    assert "cannot be read" in own.api.post(f"/providers/{name}/test")["message"]
    assert not mock.seen
    own.sql(move, name, mock.url)


@pytest.mark.parametrize(
    "fields",
    [
        {"api_key_env": "COGWARD_ADMIN_TOKEN"},
        {"api_key_env": "PGPASSWORD"},
        {"api_key_env": "sk-hunter2"},
        {"api_key": "hunter2 and more"},
        {"endpoint": "http://me:hunter2@box"},
        {"endpoint": "http://box/v1?key=hunter2"},
        {"endpoint": "http://box:99999"},
        {"endpoint": "file:///x"},
        {"proxy": "http://box:3128"},
    ],
)
def test_a_bad_provider_is_refused_without_an_echo_of_secrets(own, mock, fields):
    body = {"name": "bad", "kind": OPENAI, "endpoint": mock.url, **fields}
    assert "hunter2" not in own.api.post("/providers", body, expect=400)["detail"]


def test_what_is_in_use_cannot_be_deleted_and_the_catalog_survives_a_rebuild(own, mock):
    model = add_model(own, mock.url, model={"name": "org/name:8b"})
    workspace, provider = own.workspace(model=model["name"]), f"/providers/{model['provider']}"
    assert workspace.name in own.api.delete("/models/org%2Fname%3A8b", expect=409)["detail"]
    own.api.delete(provider, expect=409)
    own.api.patch(f"{workspace.path}/agents/orchestrator", {"model": "scripted"})
    own.api.delete("/models/org/name:8b")
    own.api.delete(provider)
    own.api.get("/models/a%00b", expect=404)
    before = read_models(own)
    own.cli("rebuild")
    assert read_models(own) == before


@pytest.mark.slow
def test_the_command_line_adds_prices_and_tests_a_model(own, mock, model):
    assert model.url in own.cli("models", "discover").stdout
    mock.pages["/v1/models"] = {"data": [{"id": "org/big", "max_model_len": 4096}]}
    adding = ("models", "providers", "add", "box", "--kind", OPENAI, "--endpoint", mock.url, "--key")
    own.cli(*adding, input="sk-typed-key\n")
    assert "4096" in own.cli("models", "providers", "offers", "box").stdout
    own.cli("models", "add", "org/big", "--provider", "box", "--window", "4k")
    own.cli("models", "price", "org/big", "--input", "0.125", "--output", "2")
    assert "0.125 in, 2.00 out" in own.cli("models").stdout
    mock.answers += [openai_text("OK"), error(401, "wrong key")]
    assert "org/big answers" in own.cli("models", "test", "org/big").stdout
    assert "wrong key" in own.cli("models", "test", "org/big", expect=7).stderr
    assert mock.chats[0].headers["authorization"] == "Bearer sk-typed-key"


@pytest.fixture
def real_ollama(own):
    if not (host := os.environ.get("OLLAMA_HOST")):
        pytest.skip("set OLLAMA_HOST to an Ollama that has the model `smol`")
    made = add_model(own, host, "ollama", model={"model": "smol", "window": 4096})
    assert "smol:latest" in json.dumps(own.api.get(f"/providers/{made['provider']}/models"))
    return made


def tune(workspace, **fields):
    sampling = {"temperature": 0, "max_tokens": 80}
    workspace.api.patch(f"{workspace.path}/agents/orchestrator", {"sampling": sampling, **fields})


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.timeout(600)
def test_a_real_ollama_answers(own, real_ollama):
    workspace = own.workspace(model=real_ollama["name"])
    tune(workspace, role="Answer in one short sentence.", tools=[])
    run = workspace.run("What is the capital of France?")
    assert "Paris" in (run["output"] or run["error"])
    assert run["usage"]["input_tokens"] > 10


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.timeout(600)
def test_a_real_ollama_calls_a_tool(own, real_ollama, served, mock):
    """So small a model needs examples, which a mock puts in the thread first."""
    workspace = served("ollama")
    tune(workspace, role="", tools=["read_file"])
    for name in ("berlin", "tokyo", "cairo", "lima", "oslo"):
        (workspace.root / f"{name}.txt").write_text(f"rain in {name}")
        call = {"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": f"{name}.txt"}}}]}
        mock.answers += [ollama_lines(call), ollama_lines({"content": "Done."})]
        if name == "oslo":
            tune(workspace, model=real_ollama["name"])
        run = workspace.run(f"Read the file {name}.txt", thread="lessons")
    assert len(mock.chats) == 8
    assert "rain in oslo" in json.dumps(own.api.timeline(run))
