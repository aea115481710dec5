import { Download, ListFilter, X } from "lucide-react";
import type { ReactNode } from "react";
import { API, useList, useWhole } from "@/api";
import { gistOf } from "@/runs/approvals";
import { useAdmin } from "@/shell/session";
import { Button, Empty, IconButton, navigate, openDialog, Page, setParams, Status, Table, useParam } from "@/ui";
import { Clock } from "../parts/figures";
import { ChoiceFilter, DayFilter, TextFilter } from "../parts/inputs";
import { InWorkspace, within, type Workspace } from "../parts/scope";
import { Proof } from "./Proof";
import { type AuditRecord, Outcome, RecordDialog, titleOf } from "./Record";

const KINDS = { "": "Every kind", call: "Calls", run: "Runs", change: "Changes" };
const DECISIONS = { "": "Any decision", ALLOW: "Allow", PROMPT: "Prompt", DENY: "Deny" };

/** A local day's moment, since the times on the page are local. */
const moment = (day: string, time: string) => (Date.parse(day) ? new Date(`${day}T${time}`).toJSON() : "");

function useFilters(workspace?: Workspace) {
  const given = {
    workspace_id: workspace?.id,
    kind: useParam("kind")[0],
    decision: useParam("decision")[0],
    tool: useParam("tool")[0],
    actor_id: useParam("actor_id")[0],
    run_id: useParam("run_id")[0],
    since: moment(useParam("since")[0], "00:00:00"),
    until: moment(useParam("until")[0], "23:59:59.999"),
  };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value)) as Record<string, string>;
}

function ActorFilter() {
  const users = useWhole("/users").items;
  return (
    <ChoiceFilter
      param="actor_id"
      label="Person"
      options={{ "": "Anyone", ...Object.fromEntries(users.map(({ id, name }) => [id, name])) }}
    />
  );
}

const OPAQUE = /^[0-9a-f-]{32,}$/;

function gist({ kind, arguments: given, details = {}, erased }: AuditRecord) {
  if (erased) return "erased";
  if (kind !== "change") return gistOf(given);
  return gistOf(Object.values(details).filter((value) => typeof value === "string" && !OPAQUE.test(value)));
}

function Records({ workspace, picker }: { workspace?: Workspace; picker: ReactNode }) {
  const admin = useAdmin();
  const query = useFilters(workspace);
  const filtered = Object.keys(query).length > 0;
  const records = useList(workspace ? "/workspaces/{workspace}/audit" : "/audit", {
    ...within(workspace?.name ?? ""),
    query,
  });
  const exporting = admin && (
    <a
      className="button"
      download
      href={`${API}/audit/export?${new URLSearchParams(query)}`}
      title={filtered ? "A filtered export carries no proof" : undefined}
    >
      <Download />
      {filtered ? "Export these" : "Export with proof"}
    </a>
  );
  return (
    <div className="stack">
      <div className="row">
        {picker}
        <ChoiceFilter param="kind" label="Kind" options={KINDS} />
        <ChoiceFilter param="decision" label="Decision" options={DECISIONS} />
        {admin && <ActorFilter />}
        <TextFilter param="tool" label="Tool" className="grow" />
      </div>
      <div className="row">
        <DayFilter param="since" label="From" />
        <DayFilter param="until" label="to" />
        {query.run_id && (
          <span className="holder">
            One run <IconButton icon={X} label="Show every run" onClick={() => setParams({ run_id: undefined })} />
          </span>
        )}
        {location.search && (
          <Button tone="quiet" onClick={() => navigate("/audit")}>
            Clear the filters
          </Button>
        )}
        <span className="grow" />
        {exporting}
      </div>
      <Table
        label="Audit records"
        rows={records}
        empty={<Empty icon={ListFilter} title="No record matches" />}
        columns={[
          { title: "When", cell: (record) => <Clock at={record.timestamp} /> },
          {
            title: "What",
            kind: "wide",
            cell: (record) => (
              <>
                <button type="button" className="opener" onClick={() => openDialog(<RecordDialog record={record} />)}>
                  {titleOf(record)}
                </button>{" "}
                <code className="muted">{gist(record)}</code>
              </>
            ),
          },
          {
            title: "Who",
            cell: (record) =>
              record.actor?.name ?? <span className="muted">{record.actor ? "removed" : "system"}</span>,
          },
          { title: "Workspace", cell: (record) => record.workspace?.name },
          {
            title: "Decision",
            cell: (record) => record.policy_decision && <Status value={record.policy_decision.action} />,
          },
          { title: "Outcome", cell: (record) => <Outcome of={record} /> },
        ]}
      />
    </div>
  );
}

export default function Audit() {
  const admin = useAdmin();
  return (
    <Page title="Audit" lead="Every call, run and change, from a log that proves it was not edited.">
      {admin && <Proof />}
      <InWorkspace all={admin && "All workspaces"}>
        {(workspace, picker) => <Records workspace={workspace} picker={picker} />}
      </InWorkspace>
    </Page>
  );
}
