import { Cog, Plus } from "lucide-react";
import { useParams } from "wouter";
import { type Schemas, useList } from "@/api";
import { SandboxNotice } from "@/shell/sandbox";
import { Badge, Button, Empty, Link, Page, Segmented, setParams, Status, Table, Time, useParam } from "@/ui";
import { Listed } from "../parts/figures";
import { TextFilter } from "../parts/inputs";
import { GearPage } from "./Gear";
import { GearForm } from "./GearForm";
import { Sandbox } from "./Sandbox";

function Catalog() {
  const [status, setStatus] = useParam<Schemas["Gear"]["status"] | "">("status");
  const [[q], [tag]] = [useParam("q"), useParam("tag")];
  const query = { status: status || undefined, q: q || undefined, tag: tag || undefined };
  const statuses = { "": "All", pending: "Pending", approved: "Approved", disabled: "Disabled" };
  return (
    <div className="stack">
      <div className="row">
        <Segmented label="Status" value={status} onChange={setStatus} options={statuses} />
        <TextFilter param="q" label="Search gears" className="grow" />
        <TextFilter param="tag" label="Tag" />
      </div>
      <Table
        label="Gears"
        rows={useList("/gears", { query }, { refetchInterval: 10_000 })}
        empty={
          <Empty icon={Cog} title={status || q || tag ? "No gear matches" : "No gears yet"}>
            Write one here, or ask an agent to forge one. Agents can use it once an admin has approved it.
          </Empty>
        }
        columns={[
          { title: "Name", cell: (gear) => <Link href={`/gears/${gear.name}`}>{gear.name}</Link> },
          {
            title: "Status",
            cell: (gear) => (
              <Listed>
                <Status value={gear.status} />
                {gear.status !== "pending" && gear.pending_version && (
                  <Badge tone="warn">v{gear.pending_version} to review</Badge>
                )}
              </Listed>
            ),
          },
          { title: "Description", kind: "wide", cell: (gear) => <span className="muted">{gear.description}</span> },
          { title: "Runtime", cell: (gear) => gear.runtime },
          {
            title: "Made by",
            cell: (gear) => (gear.agent_id ? `An agent in ${gear.workspace ?? "a workspace"}` : "A person"),
          },
          { title: "Added", kind: "figure", cell: (gear) => <Time at={gear.created_at} /> },
        ]}
      />
    </div>
  );
}

export default function Gears() {
  const { name } = useParams();
  const [show] = useParam("show");
  if (name) return <GearPage key={name} name={name} />;
  if (show === "new")
    return (
      <Page title="New gear" lead="It gets its arguments as one JSON object on stdin, and its stdout is the result.">
        <GearForm />
      </Page>
    );
  return (
    <Page
      title="Gears"
      lead="Small programs by agents and people. Each runs in a sandbox, once an admin approves it."
      actions={
        <Button tone="primary" icon={Plus} onClick={() => setParams({ show: "new" })}>
          New gear
        </Button>
      }
    >
      <SandboxNotice />
      <Catalog />
      <Sandbox />
    </Page>
  );
}
