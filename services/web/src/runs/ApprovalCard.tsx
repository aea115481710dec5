import { Check, ShieldQuestion, X } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { api, type Schemas } from "@/api";
import { act, Badge, Button, Diff, Link, sentence, Status, Time, toneOf, visible } from "@/ui";
import "./approval.css";
import { Arguments } from "./Arguments";

type Approval = Schemas["Approval"];

const APPROVERS = {
  requester: "the person who asked",
  other: "someone other than the person who asked",
  "team-lead": "a team lead",
  admin: "an admin",
};

function Answer({ approval }: { approval: Approval }) {
  const [note, setNote] = useState("");
  const params = { path: { approval: approval.id } };
  // The second half of a double click could land on the next card.
  const answer = (allow: boolean) => (click: MouseEvent) =>
    click.detail < 2 &&
    act(() =>
      api.POST("/approvals/{approval}/decision", { params, body: { allow, note, digest: approval.digest ?? "" } }),
    );
  if (!approval.may_answer) {
    const who = approval.approvers.map((approver) => APPROVERS[approver]).join(" who is also ");
    return <footer className="muted">Waiting for {who || "the person who asked, their team lead or an admin"}.</footer>;
  }
  return (
    <footer className="row">
      <input
        className="grow"
        aria-label="Note for the agent"
        placeholder="Add a note"
        maxLength={2000}
        value={note}
        onChange={(event) => setNote(event.target.value)}
      />
      <Button icon={X} onClick={answer(false)}>
        Reject
      </Button>
      <Button icon={Check} tone="primary" onClick={answer(true)}>
        Approve
      </Button>
    </footer>
  );
}

/** All that an answer covers. In a chat, `inPlace` leaves out where the call came from. */
export function ApprovalCard({ approval, inPlace }: { approval: Approval; inPlace?: boolean }) {
  const { tool, status, risk, diff } = approval;
  const pending = status === "pending";
  return (
    <article className="card approval" data-pending={pending || undefined} aria-label={`Approval of ${tool}`}>
      <header className="row">
        <ShieldQuestion data-tone={toneOf(status)} />
        <span className="grow">
          <strong>{approval.agent ?? approval.requested_by}</strong> {pending ? "asks" : "asked"} to run{" "}
          <strong className="mono">{tool}</strong>
        </span>
        {risk && <Badge tone={toneOf(risk)}>{risk.toLowerCase()} risk</Badge>}
        {!pending && <Status value={status} />}
      </header>
      <div className="stack">
        {diff ? (
          <>
            <Diff patch={visible(diff)} />
            <details>
              <summary className="muted">
                Arguments{" "}
                {"path" in (approval.arguments ?? {}) && <code>{visible(String(approval.arguments?.path))}</code>}
              </summary>
              <Arguments given={approval.arguments} />
            </details>
          </>
        ) : (
          <Arguments given={approval.arguments} />
        )}
        <small>
          Rule <code>{approval.rule}</code>: {sentence(approval.reason).replace(/\.$/, "")}.{" "}
          {!inPlace && (
            <>
              From <Link href={`/runs/${approval.run_id}`}>a run in {approval.workspace}</Link> by{" "}
              {approval.requested_by}, <Time at={approval.created_at} />.{" "}
            </>
          )}
          {pending && (
            <>
              Expires <Time at={approval.expires_at} />.
            </>
          )}
          {approval.answered_by && `Answered by ${approval.answered_by}.`}
        </small>
      </div>
      {pending && <Answer approval={approval} />}
    </article>
  );
}
