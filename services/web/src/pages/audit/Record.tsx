import { Eraser } from "lucide-react";
import { api, type Schemas } from "@/api";
import { Arguments } from "@/runs/Arguments";
import { useAdmin } from "@/shell/session";
import {
  Button,
  bytes,
  closeDialog,
  confirm,
  Dialog,
  duration,
  Facts,
  Json,
  Link,
  Section,
  sentence,
  Status,
} from "@/ui";
import { Clock, Listed } from "../parts/figures";

export type AuditRecord = Schemas["AuditRecord"];

export const titleOf = ({ tool_name, server, event }: AuditRecord) =>
  tool_name
    ? server
      ? `${server}: ${tool_name}`
      : tool_name
    : sentence(
        event
          .replace(/\.v\d+$/, "")
          .replaceAll(/[._]/g, " ")
          .replace(/^mcp/, "MCP"),
      );

export function Outcome({ of }: { of: AuditRecord }) {
  const outcome = of.execution_result?.outcome ?? (of.kind === "run" && of.details?.status);
  return typeof outcome === "string" && <Status value={outcome} />;
}

function Story({ record }: { record: AuditRecord }) {
  const { policy_decision: decision, execution_result: result, run_id } = record;
  return (
    <Facts
      of={{
        When: <Clock at={record.timestamp} />,
        Who: [record.agent?.name, record.actor?.name].filter(Boolean).join(", for "),
        Workspace: record.workspace?.name,
        Decision: decision && (
          <Listed>
            <Status value={decision.action} /> <code>{decision.rule_matched}</code>
          </Listed>
        ),
        Reason: decision && sentence(decision.reason),
        Risk: decision?.risk && <Status value={decision.risk} />,
        Approval:
          !!record.permission_events?.length &&
          record.permission_events.map(({ event, by, method, timestamp }, n) => (
            <div key={n}>
              <Clock at={timestamp} /> {event.replaceAll("_", " ")} {by && `by ${by.name ?? by.id}`}{" "}
              {method && `(signed in by ${method})`}
            </div>
          )),
        Result: result && (
          <Listed>
            <Outcome of={record} />{" "}
            {result.started
              ? `${duration(result.duration * 1000)}, ${bytes(result.output_size)} of output`
              : "It never started"}
          </Listed>
        ),
        Run: run_id && (
          <Listed>
            <Link href={`/runs/${run_id}`} onClick={closeDialog}>
              Open the run
            </Link>
            ·
            <Link href={`/audit?run_id=${run_id}&workspace=${record.workspace?.id ?? ""}`} onClick={closeDialog}>
              Show its records
            </Link>
          </Listed>
        ),
      }}
    />
  );
}

export function RecordDialog({ record }: { record: AuditRecord }) {
  function erase() {
    closeDialog();
    confirm(
      "Erase these arguments?",
      "They leave the database and the audit file for good, and the erasure is recorded. Exports and backups keep them.",
      "Erase",
      () => api.POST("/audit/calls/{call}/erase", { params: { path: { call: record.call_id! } } }),
    );
  }
  const eraser = useAdmin() && (
    <Button tone="danger" icon={Eraser} onClick={erase}>
      Erase the arguments
    </Button>
  );
  return (
    <Dialog wide title={titleOf(record)}>
      <Story record={record} />
      {record.erased && <p className="muted">An admin erased this call’s arguments.</p>}
      {record.arguments && (
        <Section title="Arguments" actions={eraser}>
          <Arguments given={record.arguments} />
        </Section>
      )}
      {record.kind !== "call" && <Arguments given={record.details ?? {}} />}
      <details>
        <summary className="muted">Record {record.id} as JSON</summary>
        <Json value={record} />
      </details>
    </Dialog>
  );
}
