import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest

from cogward_gateway.doors.chat import Speech
from cogward_proto.messages import new_id
from cogward_proto.timeline import TextFrame
from harness.api import eventually
from harness.model import Reply, call
from harness.people import make_user
from harness.replays import start_replay

LONG = "A reply that no other conversation would have. " * 6


@pytest.fixture
def client(server):
    with openai.OpenAI(
        base_url=f"{server.url}/v1", api_key=server.token, http_client=httpx2.Client(trust_env=False)
    ) as made:
        yield made


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client, workspace):
    """The reply's text, and what Cogward says beside it."""

    def asking(*messages, **options):
        options |= {"model": workspace.name, "messages": messages}
        if request.param == "whole":
            reply = client.chat.completions.create(**options)
            return reply.choices[0].message.content, reply.cogward
        chunks = list(client.chat.completions.create(stream=True, **options))
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks), chunks[-1].cogward

    return asking


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def system(text):
    return {"role": "system", "content": text}


def runs(workspace):
    return workspace.api.get(f"{workspace.path}/runs")["items"]


def seen(model, prompt):
    return [message["content"] for message in model.requests(prompt)[-1]["messages"][1:]]


def test_a_workspace_answers_as_a_model_with_the_usage_of_its_whole_run(client, workspace, model, api):
    (workspace.root / "a").write_text("seven")
    messages = [user([{"type": "text", "text": model.script(call("read_file", path="a"), "It is seven.")}])]

    reply = client.chat.completions.create(model=workspace.name, messages=messages, temperature=0.2)

    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("It is seven.", "stop")
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens, reply.usage.total_tokens) == (
        200,
        20,
        220,
    )
    assert api.get(f"/runs/{reply.cogward['run_id']}")["source"] == "openai"
    assert [entry["rule"] for entry in api.timeline({"id": reply.cogward["run_id"]}, "decision")] == [
        "allow_reading"
    ]
    assert client.models.retrieve(workspace.name) in client.models.list().data


def test_a_requests_sampling_holds_for_the_orchestrator_and_its_replay_and_lifts_no_limit(
    ask, workspace, model, api
):
    workspace.add_agent("worker")
    api.patch(f"{workspace.path}/agents/orchestrator", {"sampling": {"temperature": 1, "max_tokens": 500}})
    task = model.script("Worked.")
    short, long = model.script(call("delegate", agent="worker", task=task), "Done."), model.script("Done.")

    _, facts = ask(user(short), temperature=0, max_completion_tokens=50)
    start_replay(workspace, {"id": facts["run_id"]})
    ask(user(long), max_tokens=100_000)

    def sent(prompt):
        return [(asked.get("temperature"), asked.get("max_tokens")) for asked in model.requests(prompt)]

    assert (sent(short), sent(task), sent(long)) == ([(0, 50)] * 4, [(None, None)], [(1, 500)])


def test_an_answer_that_meets_the_output_limit_comes_as_far_as_it_got(ask, client, workspace, model):
    first = user(model.script(Reply("Once upon", finish="length")))
    asked = {"model": workspace.name, "messages": [first], "max_tokens": 2}

    whole = client.chat.completions.create(**asked)
    *_, last = client.chat.completions.create(stream=True, **asked)
    text, facts = ask(first, max_tokens=2)
    _, later = ask(first, assistant(text), user("Go on."))

    assert (whole.choices[0].finish_reason, last.choices[0].finish_reason) == ("length", "length")
    assert (text, later["thread_id"]) == ("Once upon", facts["thread_id"])


def test_text_streams_before_the_model_has_finished(client, workspace, model):
    gate = threading.Event()
    prompt = model.script(
        Reply("Let me look.", [call("list_directory", path=".")], gate=gate), "It is empty."
    )
    options = {"model": workspace.name, "messages": [user(prompt)], "stream_options": {"include_usage": True}}

    with client.chat.completions.stream(**options) as stream:
        assert next(event.delta for event in stream if event.type == "content.delta" and event.delta) == "Let"
        gate.set()
        reply = stream.get_final_completion()

    assert (reply.choices[0].message.content, reply.usage.total_tokens) == (
        "Let me look.\n\nIt is empty.",
        220,
    )


def test_a_model_call_that_is_retried_does_not_repeat_what_was_streamed():
    run = new_id()
    speech = Speech(run)
    for text, reset in (
        ("One ", True),
        ("two", False),
        ("One", True),
        (" two three", False),
        ("Other", True),
    ):
        speech.news_in(TextFrame(run, run, "tokens", text, reset))

    assert speech.text == "One two three\n\nOther"


def test_a_history_that_is_sent_again_is_stored_and_told_once(ask, model):
    messages, threads = [system("Answer in rhyme.")], set()
    for n in range(3):
        prompt = model.script(f"Answer {n}.")
        text, facts = ask(*messages, user(prompt))
        messages += [user(prompt), assistant(text)]
        threads.add(facts["thread_id"])

    first, *rest = seen(model, prompt)
    assert len(threads) == 1
    assert "Answer in rhyme." in first
    assert rest == [message["content"] for message in messages[2:-1]]


def test_an_edited_message_forks_the_thread_and_drops_what_followed(ask, model):
    first, second, edited = model.script("One."), model.script("Two."), model.script("Three.")
    ask(user(first))
    _, old = ask(user(first), assistant("One."), user(second))

    _, new = ask(user(first), assistant("One."), user(edited))

    assert new["thread_id"] != old["thread_id"]
    assert seen(model, edited) == [first, "One.", edited]


def test_a_history_from_elsewhere_is_quoted_once(ask, model):
    given, prompt = (
        [user("I am Ada."), assistant("Hello, Ada."), user(model.script("Ada."))],
        model.script("Yes."),
    )
    ask(*given)

    ask(*given, assistant("Ada."), user(prompt))

    quoted, *rest = seen(model, prompt)
    assert "user: I am Ada.\n\nassistant: Hello, Ada." in quoted
    assert rest == ["Ada.", prompt]


@pytest.mark.parametrize(
    ("reply", "same"), [("Hello!", False), (LONG, True)], ids=["greeting", "distinctive"]
)
def test_new_instructions_keep_a_thread_only_if_its_history_is_unmistakable(ask, model, reply, same):
    first, prompt = model.script(reply), model.script("Fine.")
    _, old = ask(system("The customer is Ada."), user(first))

    _, new = ask(system("The customer is Bob."), user(first), assistant(reply), user(prompt))

    assert (new["thread_id"] == old["thread_id"], "Ada" in str(seen(model, prompt))) == (same, same)
    assert "The customer is Bob." in seen(model, prompt)[-1]


def test_a_forgotten_thread_is_not_continued(ask, model, api):
    first = model.script("One.")
    _, old = ask(user(first))
    api.delete(f"/threads/{old['thread_id']}")

    assert ask(user(first), assistant("One."), user(model.script("Two.")))[1]["thread_id"] != old["thread_id"]


def test_a_run_that_waits_gives_a_link_and_the_same_request_collects_its_answer(ask, workspace, model, api):
    message = user(model.script(call("write_file", path="a", content="x"), "Written."))
    text, facts = ask(message)
    (approval,) = api.approvals({"id": facts["run_id"]})
    assert facts["status"] == "waiting"
    assert f"{api.url}/approvals/{approval['id']}" in text
    assert ask(message)[1]["run_id"] == facts["run_id"]
    assert not (workspace.root / "a").exists()

    api.answer(approval)

    assert ask(message)[0] == "Written."
    assert len(runs(workspace)) == 1


def test_a_message_behind_a_waiting_run_gets_the_link_too(ask, model):
    message = user(model.script(call("write_file", path="a", content="x")))
    text, facts = ask(message)

    assert ask(message, assistant(text), user("Well?"))[1]["approvals"] == facts["approvals"]


def test_a_client_that_times_out_and_retries_starts_one_run(client, workspace, model):
    gate = threading.Event()
    prompt = model.script(Reply("Slow answer.", gate=gate))
    impatient = client.with_options(timeout=1, max_retries=0)
    with pytest.raises(openai.APITimeoutError):
        impatient.chat.completions.create(model=workspace.name, messages=[user(prompt)])
    threading.Timer(2, gate.set).start()

    reply = impatient.with_options(max_retries=5).chat.completions.create(
        model=workspace.name, messages=[user(prompt)]
    )

    assert reply.choices[0].message.content == "Slow answer."
    assert len(runs(workspace)) == len(model.requests(prompt)) == 1


@pytest.mark.slow
def test_a_retry_after_the_gateway_died_joins_the_run(server, client, workspace, model):
    gate = threading.Event()
    prompt = model.script(Reply("Still here.", gate=gate))
    create = client.with_options(max_retries=12).chat.completions.create
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(create, model=workspace.name, messages=[user(prompt)])
        eventually(lambda: model.requests(prompt))
        server.kill("gateway")
        gate.set()

    assert asked.result().choices[0].message.content == "Still here."
    assert len(runs(workspace)) == 1


def test_equal_requests_are_separate_runs_unless_they_share_a_key(ask, workspace, model):
    gate = threading.Event()
    prompt = model.script(Reply("A guess.", gate=gate))
    with ThreadPoolExecutor() as pool:
        side_by_side = [pool.submit(ask, user(prompt)) for _ in range(2)]
        eventually(lambda: len(model.requests(prompt)) == 2)
        gate.set()
    keyed = [ask(user(prompt), extra_headers={"Idempotency-Key": "one"})[1]["run_id"] for _ in range(2)]

    assert [asked.result()[0] for asked in side_by_side] == ["A guess."] * 2
    assert (keyed[0], len(runs(workspace))) == (keyed[1], 3)


def test_a_spent_budget_is_an_error_that_the_client_does_not_retry(ask, workspace, model, api):
    api.put(f"{workspace.path}/budgets/day", {"tokens": 1})
    prompt = model.script("Never.")

    with pytest.raises(openai.APIError, match="budget") as raised:
        ask(user(prompt))

    assert (raised.value.code, len(runs(workspace)), model.requests(prompt)) == ("run_failed", 1, [])


def test_tokens_reach_only_their_workspaces(server, client, workspace):
    confined = make_user(server, "admin").with_token(server, workspaces=["default"])
    viewer = make_user(server, "admin").with_token(server, scope="view")

    for token, error in (
        ("wrong", openai.AuthenticationError),
        (confined.token, openai.NotFoundError),
        (viewer.token, openai.PermissionDeniedError),
    ):
        with pytest.raises(error):
            client.with_options(api_key=token).chat.completions.create(
                model=workspace.name, messages=[user("Hi")]
            )
    assert [found.id for found in client.with_options(api_key=confined.token).models.list()] == ["default"]
    assert runs(workspace) == []


def test_a_reply_made_from_the_web_stays_untrusted_when_a_client_quotes_it(
    server, client, workspace, model, api
):
    api.put(f"{workspace.path}/web/grants/orchestrator", {})
    create = client.with_options(
        api_key=make_user(server, "admin").with_token(server).token
    ).chat.completions.create
    searching = [user(model.script(call("web_search", query="cogs"), "Found."))]
    api.approve_all({"id": create(model=workspace.name, messages=searching).cogward["run_id"]})
    create(model=workspace.name, messages=searching)

    quoted = create(model=workspace.name, messages=[assistant("Found."), user("Go on.")])
    fresh = create(model=workspace.name, messages=[user("Go on.")])

    inputs = [api.timeline({"id": reply.cogward["run_id"]}, "input")[0] for reply in (quoted, fresh)]
    assert [entry.get("untrusted", False) for entry in inputs] == [True, False]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "runs its own tools"),
        ({"temperature": 3}, "temperature"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"n": 2}, "`n` must be 1"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"stop": ["\n"]}, "stop"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "data:,"}}])]}, "only text"),
        ({"messages": [user("Hi"), assistant("Well,")]}, "must end with"),
        ({"messages": [{"role": "tool", "content": "1", "tool_call_id": "c"}]}, "tool call"),
        ({"messages": []}, "messages"),
        ({"messages": [user("x" * 2_100_000)]}, "longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_supported_is_refused_by_name(client, options, says):
    with pytest.raises(openai.BadRequestError) as raised:
        client.chat.completions.create(**{"model": "default", "messages": [user("Hi")]} | options)

    assert says in raised.value.body["message"]
    assert raised.value.type == "invalid_request_error"


def test_odd_text_and_other_apis_get_plain_answers(client, workspace):
    assert client.chat.completions.create(model=workspace.name, messages=[user("a\x00b")]).choices
    with pytest.raises(openai.NotFoundError, match="no such model"):
        client.chat.completions.create(model="a\x00", messages=[user("Hi")])
    with pytest.raises(openai.NotFoundError, match="serves only"):
        client.responses.create(model=workspace.name, input="Hi")
