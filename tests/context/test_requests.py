"""After any mix of forget, cancel, crash and trim, what each provider is sent is valid."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count, pairwise
from uuid import UUID

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from cogward_log.records import Record
from cogward_proto import run_events as ev
from cogward_proto.agents import Sampling
from cogward_proto.messages import Text
from cogward_proto.models import Model, Provider
from cogward_proto.prompts import Prompt, ToolOffer
from cogward_proto.threads import Reasoning, ReasoningKept, ResultsShortened, TurnsSummarised
from cogward_runner.copies import with_copies
from cogward_runner.models import request_body
from cogward_runner.models.encoding import Addressee
from cogward_views.threads import events_of, root_runs
from cogward_views.transcript import Transcript
from cogward_views.trees import Tree
from harness.model import check_history

SOMEONE = UUID(int=1)
SPEND = {"agent": SOMEONE, "agent_name": "a", "model": "m", "ms": 1}
TOOLS = [ToolOffer("tool", "A tool.", {"type": "object", "properties": {}})]
MODEL = Model(name="m", provider="p", model="m")
STAMP = Addressee(Provider(name="p", kind="anthropic", endpoint="http://p"), MODEL).stamp
THOUGHT = Reasoning({"by": STAMP, "blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]})


def check_openai(messages):
    check_history(messages)
    roles = [message["role"] for message in messages]
    assert roles[:2] == ["system", "user"] and roles[-1] != "assistant"
    assert not any(before == after != "tool" for before, after in pairwise(roles))
    assert all(message.get("content") or message.get("tool_calls") for message in messages)


def check_ollama(messages):
    unanswered = 0
    for message in messages:
        assert (message["role"] == "tool") == bool(unanswered)
        calls = message.get("tool_calls") or ()
        unanswered += len(calls) - (message["role"] == "tool")
        assert all(isinstance(made["function"]["arguments"], dict) for made in calls)
    assert not unanswered and messages[1]["role"] == "user" and messages[-1]["role"] != "assistant"


def check_anthropic(messages):
    assert [m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    used = []
    for message in messages:
        blocks = message["content"]
        assert [block.get("tool_use_id") for block in blocks[: len(used)]] == used
        assert sum(block["type"] == "tool_result" for block in blocks) == len(used)
        assert any(block["type"] != "thinking" for block in blocks)
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        used = [
            block["id"]
            for block in blocks
            if block["type"] == "tool_use" and isinstance(block["input"], dict)
        ]


CHECKS = {"openai-compatible": check_openai, "ollama": check_ollama, "anthropic": check_anthropic}


def body_for(kind, transcript):
    provider = Provider(name="p", kind=kind, endpoint="http://p")
    return request_body(provider, MODEL, Sampling(), Prompt("Role.", TOOLS, transcript.turns)).decode()


class Thread:
    """Plays a runner, and checks each request that it would send."""

    def __init__(self, random):
        self.random, self.numbers = random, count(2)
        self.log, self.forgotten = [], set()

    def id(self):
        return UUID(int=next(self.numbers))

    def words(self):
        return f"<{next(self.numbers)}>" + "é" * self.random.choice([0, 0, 300])

    def add(self, *events):
        for event in events:
            if isinstance(event, ev.RunQueued):
                self.tree = Tree(self.id(), SOMEONE, event)
            else:
                self.tree.apply(event)
            self.log.append(
                Record(len(self.log), datetime.now(UTC), self.tree.id, SOMEONE, None, None, event)
            )

    def from_log(self, run):
        transcript = Transcript()
        for _, id_, events in (
            root_runs(self.log) if run.parent is None else [(0, run.id, events_of(run.id, self.log))]
        ):
            transcript.extend(id_, events)
        return transcript

    def check(self, run, running):
        """`running` was folded step by step; a runner that takes over after a crash folds the log."""
        fresh = self.from_log(run)
        for kind, check in CHECKS.items():
            body = body_for(kind, running)
            check(json.loads(body)["messages"])
            assert body == body_for(kind, fresh)
            assert self.forgotten.isdisjoint(re.findall(r"<\d+>", body))

    def trim(self, run, transcript):
        through, last = self.random.choice(transcript.told).ref, transcript.told[-1].ref
        if self.random.random() < 0.5:
            self.add(ResultsShortened(run=run.id, through=through, keep=self.random.choice([1, 101])))
        elif transcript.order(transcript.told[0].ref) <= transcript.order(through) < transcript.order(last):
            self.add(TurnsSummarised(run=run.id, through=through, content=Text(self.words()), **SPEND))

    def settle(self, run, call):
        fate = self.random.choice(["ok", "ok", "crash", "follow-up", "delegate", "cancel"])
        if fate == "delegate" and len(run.chain) < 2:
            self.add(ev.Delegated(run=call, parent=run.id, agent=SOMEONE, content=Text(self.words())))
            self.work(self.tree.runs[call])
        elif fate == "crash":
            self.add(ev.CallReset(run=run.id, call=call, why="repeat"))
        elif fate == "cancel" and self.random.random() < 0.5:
            self.add(*self.tree.finishing("cancelled"))
        if not self.tree.ending:
            outcome = "unknown" if fate == "crash" else "ok"
            self.add(
                ev.CallFinished(
                    run=run.id, call=call, tool="tool", outcome=outcome, content=ev.Output(self.words())
                )
            )
            if fate == "follow-up":
                self.add(
                    ev.CallRequested(run=run.id, call=self.id(), tool="tool", within=call, content=Text("{}"))
                )

    def reply(self, run, calls):
        if self.random.random() < 0.4:
            self.add(ReasoningKept(run=run.id, step=run.steps + 1, ms=1, signed=True, content=THOUGHT))
        said = ev.Said(self.random.choice(["", self.words()]))
        self.add(ev.ModelReplied(run=run.id, step=run.steps + 1, content=said, **SPEND))
        for _ in range(calls):
            arguments = self.random.choice([json.dumps({"a": self.words()}), '{"a": "cut', "", "[]"])
            self.add(ev.CallRequested(run=run.id, call=self.id(), tool="tool", content=Text(arguments)))

    def work(self, run):
        running, folded = self.from_log(run), len(run.events)
        for calls in [*self.random.choices([1, 2, 3], k=self.random.randint(0, 2)), 0]:
            for trimming in (self.random.random() < 0.4, False):
                running.extend(run.id, run.events[folded:])
                folded = len(run.events)
                if trimming:
                    self.trim(run, running)
            self.check(run, running)
            self.reply(run, calls)
            while run.calls and not self.tree.ending:
                self.settle(run, self.random.choice(list(run.calls)))
            if self.tree.ending:
                return

    def run(self):
        self.add(ev.RunQueued(thread=SOMEONE, user=SOMEONE, agent=SOMEONE, content=Text(self.words())))
        if self.random.random() < 0.9:
            self.add(ev.RunClaimed(runner="r"))
            if self.random.random() < 0.9:
                self.work(self.tree.root)
        if not self.tree.ending:
            self.add(*self.tree.finishing("succeeded" if self.tree.root.steps else "cancelled"))

    def forget(self):
        entry = self.random.choice(self.log)
        for record in with_copies(entry, [record for record in self.log if record.stream == entry.stream]):
            if getattr(record.event, "content", None):
                self.forgotten.update(re.findall(r"<\d+>", repr(record.event.content)))
                self.log[record.id] = replace(
                    record, event=msgspec.structs.replace(record.event, content=None)
                )


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_each_providers_request_is_valid_after_any_mix_of_forget_cancel_crash_and_trim(random):
    thread = Thread(random)
    for _ in range(4):
        thread.run()
        for _ in range(random.randint(0, 3)):
            thread.forget()


def fold(*events):
    transcript = Transcript()
    transcript.extend(SOMEONE, [ev.RunQueued(thread=SOMEONE, user=SOMEONE, content=Text("Go.")), *events])
    return transcript


def step(number, signed=False, untrusted=False):
    call = {"run": SOMEONE, "call": UUID(int=number), "tool": "tool"}
    return [
        ReasoningKept(run=SOMEONE, step=number, ms=1, signed=signed, content=THOUGHT),
        ev.ModelReplied(run=SOMEONE, step=number, content=ev.Said(""), **SPEND),
        ev.CallRequested(**call, content=Text("{}")),
        ev.CallFinished(**call, outcome="ok", untrusted=untrusted, content=ev.Output("x" * 999)),
    ]


def test_a_trim_drops_the_reasoning_that_a_provider_signed_and_keeps_the_rest():
    transcript = fold(*step(1), *step(2, signed=True))
    assert body_for("anthropic", transcript).count("Hm.") == 2

    transcript.extend(SOMEONE, [ResultsShortened(run=SOMEONE, through=transcript.told[1].ref, keep=10)])

    assert [bool(turn.reasoning) for turn in transcript.turns[1:]] == [True, False]


def test_turns_stay_the_same_objects_from_step_to_step():
    earlier = fold(*step(1))
    later = earlier.copy()

    later.extend(SOMEONE, step(2))

    assert [id(turn) for turn in later.turns[:-1]] == [id(turn) for turn in earlier.turns]


def test_a_history_is_untrusted_while_the_text_or_a_summary_of_it_lasts():
    *asked, result = step(1, untrusted=True)
    summary = TurnsSummarised(
        run=SOMEONE, through=fold(*step(1)).told[1].ref, content=Text("It said x."), **SPEND
    )

    assert fold(*asked, result, *step(2), summary).untrusted
    assert not fold(*asked, msgspec.structs.replace(result, content=None)).untrusted
