import { Ban, Check, ChevronRight, CircleHelp, Hand, LoaderCircle, X } from "lucide-react";
import { use } from "react";
import { create, useStore } from "zustand";
import { useGet } from "@/api";
import { Badge, Code, count, duration, Facts, Loaded, money, sentence, Status, toneOf } from "@/ui";
import { ApprovalCard } from "./ApprovalCard";
import { gistOf } from "./approvals";
import { Arguments } from "./Arguments";
import { Forget, Shown } from "./Forget";
import { Fork } from "./Fork";
import type { Call } from "./tree";

// Rows leave the page as it scrolls, so what is unfolded is kept apart from them.
const useUnfolded = create<Record<number, boolean>>(() => ({}));

function Outcome({ call: { result, waitingOn } }: { call: Call }) {
  if (!result)
    return waitingOn ? (
      <Hand data-tone="warn" aria-label="waiting" />
    ) : (
      <LoaderCircle className="spin" data-tone="accent" aria-label="running" />
    );
  const status = result.status!;
  const Icon = { ok: Check, denied: Ban, unknown: CircleHelp }[status] ?? X;
  return <Icon data-tone={toneOf(status)} aria-label={status} />;
}

function Details({ call: { request, decision, answer, result, reply, notes } }: { call: Call }) {
  const said = result?.text ?? result?.error;
  const tokens = reply?.usage && `${count(reply.usage.input_tokens)} in, ${count(reply.usage.output_tokens)} out`;
  return (
    <div className="details stack">
      <Arguments given={request.arguments} />
      <Facts
        of={{
          Decision: decision && (
            <>
              <Status value={decision.decision!} /> by <code>{decision.rule}</code>: {decision.reason}
            </>
          ),
          Risk: decision?.risk && <Status value={decision.risk} />,
          Answer:
            answer && `${sentence(`${answer.status} by ${answer.author}`)}${answer.text ? `: ${answer.text}` : ""}`,
          Notes: notes.map((note) => note.text ?? note.status).join(" "),
          "Model call":
            reply &&
            [reply.model, tokens, duration(reply.ms), reply.cost == null ? "cost unknown" : money(reply.cost)]
              .filter(Boolean)
              .join(" · "),
        }}
      />
      {result && (
        <div className="stack tight">
          <div className="row">
            <span className="label">Result</span>
            <Status value={result.status!} />
            {result.untrusted && <Badge tone="warn">untrusted text</Badge>}
            <span className="grow" />
            <Fork entry={result} what="result" />
            <Forget entry={result} what="result" />
          </div>
          {said ? <Code code={said} /> : <p className="muted">{result.forgotten ? "Forgotten." : "No output."}</p>}
        </div>
      )}
    </div>
  );
}

function Asking({ approval }: { approval: string }) {
  const query = useGet("/approvals/{approval}", { path: { approval } });
  return <Loaded query={query}>{(found) => <ApprovalCard approval={found} inPlace />}</Loaded>;
}

export function CallRow({ call }: { call: Call }) {
  const { request, decision, answer, result, child, waitingOn } = call;
  const open = useUnfolded((unfolded) => !!unfolded[request.id]);
  const output = useStore(use(Shown)!.transcript.store, ({ live }) => (child ? undefined : live[request.call_id!]));
  const verdict = answer?.status ?? decision?.decision;
  const cost = child?.cost;
  return (
    <div className="call">
      <button type="button" aria-expanded={open} onClick={() => useUnfolded.setState({ [request.id]: !open })}>
        <Outcome call={call} />
        <code>{request.tool}</code>
        <span className="gist clip muted">{request.forgotten ? "forgotten" : gistOf(request.arguments)}</span>
        {cost != null && <span className="figure muted">{money(cost)}</span>}
        <code className="rule clip muted">{decision?.rule}</code>
        {verdict && <Status value={verdict} />}

        <span className="figure muted time">
          {result?.ms ? duration(result.ms) : result?.status === "ok" && "<1 ms"}
        </span>
        <ChevronRight className="muted chevron" />
      </button>
      {open && <Details call={call} />}
      {!open && result?.error && <small className="clip why">{result.error}</small>}
      {output && <Code code={output} />}
      {waitingOn && <Asking approval={waitingOn} />}
    </div>
  );
}
