import { Columns2, Plus } from "lucide-react";
import { useParams } from "wouter";
import { useList } from "@/api";
import { Button, Empty, Link, money, openDialog, Page, plural, Status, Table, Time } from "@/ui";
import { allows, InWorkspace, within } from "../parts/scope";
import { Replay, titleOf, Verdicts } from "./Replay";
import ReplayForm from "./ReplayForm";

function Listing({ workspace }: { workspace: string }) {
  return (
    <Table
      label="Replays"
      rows={useList("/workspaces/{workspace}/replays", within(workspace), { refetchInterval: 5000 })}
      empty={
        <Empty icon={Columns2} title="No replays yet">
          Could a free local model take over an agent’s job? Replay its last runs on one and compare.
        </Empty>
      }
      columns={[
        {
          title: "Replay",
          kind: "wide",
          cell: (replay) => <Link href={`/replays/${workspace}/${replay.id}`}>{titleOf(replay)}</Link>,
        },
        { title: "Size", cell: (replay) => plural(replay.total, "run") },
        {
          title: "Verdicts",
          cell: (replay) => (replay.status === "running" ? <Status value="running" /> : <Verdicts of={replay} />),
        },
        { title: "Spent", kind: "figure", cell: (replay) => money(replay.spent.cost) },
        { title: "Started", kind: "figure", cell: (replay) => <Time at={replay.created_at} /> },
      ]}
    />
  );
}

export default function Replays() {
  const { workspace, id } = useParams();
  if (workspace && id) return <Replay key={id} workspace={workspace} id={id} />;
  return (
    <Page title="Replays" lead="Recorded runs, tried again on another model or role. No tool runs.">
      <InWorkspace>
        {(workspace, picker) => (
          <div className="stack">
            <div className="row">
              {picker}
              <span className="grow" />
              {allows(workspace, "mayWork") && (
                <Button
                  tone="primary"
                  icon={Plus}
                  onClick={() => openDialog(<ReplayForm workspace={workspace!.name} />)}
                >
                  New replay
                </Button>
              )}
            </div>
            <Listing workspace={workspace!.name} />
          </div>
        )}
      </InWorkspace>
    </Page>
  );
}
