import { Play } from "lucide-react";
import { api, type Schemas, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import { Badge, Button, Code, confirm, Dialog, duration, Empty, Link, openDialog, Status, Table, Time } from "@/ui";
import { Digest } from "../parts/figures";
import { useWorkspaces } from "../parts/scope";
import type { Gear } from "./Gear";

export const VersionState = ({ of: { state } }: { of: Schemas["GearVersion"] }) =>
  state === "in_service" ? <Badge tone="good">in service</Badge> : <Status value={state} />;

export const rollBack = (gear: Gear, version: number) =>
  confirm(`Roll back to version ${version}?`, "Agents get that version from their next call.", "Roll back", () =>
    api.POST("/gears/{gear}/rollback", { params: { path: { gear: gear.name } }, body: { version } }),
  );

export function Versions({ gear }: { gear: Gear }) {
  const admin = useAdmin();
  return (
    <Table
      label="Versions"
      rows={useList("/gears/{gear}/versions", { path: { gear: gear.name } })}
      empty={null}
      columns={[
        {
          title: "Version",
          cell: ({ version }) => <Link href={`/gears/${gear.name}?version=${version}`}>Version {version}</Link>,
        },
        { title: "State", cell: (row) => <VersionState of={row} /> },
        { title: "Digest", kind: "wide", cell: (row) => <Digest value={row.digest} /> },
        { title: "Written by", cell: (row) => (row.agent_id ? "An agent" : "A person") },
        { title: "Written", kind: "figure", cell: (row) => <Time at={row.created_at} /> },
        { title: "Approved", kind: "figure", cell: (row) => <Time at={row.approved_at} /> },
        {
          title: "Actions",
          kind: "actions",
          cell: (row) =>
            admin &&
            row.state === "approved_before" && <Button onClick={() => rollBack(gear, row.version)}>Roll back</Button>,
        },
      ]}
    />
  );
}

export function Runs({ gear }: { gear: Gear }) {
  const { nameOf } = useWorkspaces();
  const show = (run: Schemas["GearRun"]) =>
    openDialog(
      <Dialog wide title="Output">
        {(["stdout", "stderr"] as const).map(
          (channel) =>
            run[channel] && (
              <div key={channel} className="stack tight" role="log" aria-label={channel}>
                <span className="label">{channel}</span>
                <Code code={run[channel]} />
              </div>
            ),
        )}
      </Dialog>,
    );
  return (
    <Table
      label="Runs"
      rows={useList("/gears/{gear}/runs", { path: { gear: gear.name } })}
      empty={<Empty icon={Play} title="It has not run in a workspace that you can see" />}
      columns={[
        { title: "Outcome", cell: (run) => <Status value={run.outcome ?? "running"} /> },
        {
          title: "Run",
          cell: (run) => <Link href={`/runs/${run.run_id}`}>{run.dry_run ? "Dry run" : "An agent’s call"}</Link>,
        },
        {
          title: "Output",
          kind: "wide",
          cell: (run) =>
            (run.stdout || run.stderr) && (
              <button type="button" className="opener mono" onClick={() => show(run)}>
                {(run.stdout || run.stderr)!.slice(0, 80)}
              </button>
            ),
        },
        { title: "Workspace", cell: (run) => nameOf(run.workspace_id) },
        { title: "Version", kind: "figure", cell: (run) => run.version },
        { title: "Exit", kind: "figure", cell: (run) => run.exit_status ?? "–" },
        { title: "Took", kind: "figure", cell: (run) => duration(run.elapsed_ms) },
        { title: "When", kind: "figure", cell: (run) => <Time at={run.at} /> },
      ]}
    />
  );
}
