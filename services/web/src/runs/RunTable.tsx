import type { ReactNode } from "react";
import type { List, Schemas } from "@/api";
import { count, Link, money, Status, Table, Time, tokensIn } from "@/ui";

type Run = Schemas["Run"];

const linkTo = (run: Run) =>
  run.kind === "chat" && run.workspace ? `/workspaces/${run.workspace}?thread=${run.thread_id}` : `/runs/${run.id}`;

function Task({ run }: { run: Run }) {
  return (
    <>
      <Link href={linkTo(run)}>{run.input ?? (run.kind === "chat" ? "Forgotten" : "A direct call")}</Link>
      {run.error && (
        <small className="clip" title={run.error}>
          {run.error}
        </small>
      )}
    </>
  );
}

export function RunTable({ label, runs, empty }: { label: string; runs: Run[] | List<Run>; empty: ReactNode }) {
  return (
    <Table
      label={label}
      rows={runs}
      empty={empty}
      columns={[
        { title: "Status", cell: (run) => <Status value={run.status} /> },
        { title: "Task", kind: "wide", cell: (run) => <Task run={run} /> },
        { title: "Workspace", cell: (run) => run.workspace },
        { title: "Tokens", kind: "figure", cell: (run) => count(tokensIn(run.usage)) },
        { title: "Cost", kind: "figure", cell: (run) => money(run.usage.cost) },
        { title: "Started", kind: "figure", cell: (run) => <Time at={run.created_at} /> },
      ]}
    />
  );
}
