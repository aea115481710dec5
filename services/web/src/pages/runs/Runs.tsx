import { Activity } from "lucide-react";
import { useEffect, useState } from "react";
import { useParams } from "wouter";
import { type Schemas, useGet, useList } from "@/api";
import { RunTable } from "@/runs/RunTable";
import { Timeline } from "@/runs/Timeline";
import { Transcript } from "@/runs/transcript";
import { Empty, Link, Loaded, Page, Tabs, Time, useParam } from "@/ui";
import { rightsIn } from "@/workspace/current";

type Run = Schemas["Run"];

const FILTERS = {
  all: "All",
  running: "Running",
  waiting: "Waiting",
  queued: "Queued",
  failed: "Failed",
  succeeded: "Succeeded",
  cancelled: "Cancelled",
};

function AllRuns() {
  const [status, setStatus] = useParam<keyof typeof FILTERS>("status", "all");
  const runs = useList(
    "/runs",
    { query: { status: status === "all" ? undefined : status } },
    { refetchInterval: 5000 },
  );
  return (
    <Page title="Runs" lead="From every workspace that you can see.">
      <Tabs label="Status" value={status} onChange={setStatus} options={FILTERS} />
      <RunTable
        label="Runs"
        runs={runs}
        empty={<Empty icon={Activity} title={status === "all" ? "No runs yet" : `No ${status} runs`} />}
      />
    </Page>
  );
}

function Steps({ run }: { run: Run }) {
  const [transcript] = useState(() => Transcript.ofRun(run.id));
  const workspace = useGet("/workspaces/{workspace}", { path: { workspace: run.workspace_id } }).data;
  useEffect(() => {
    void transcript.load();
    return () => transcript.close();
  }, [transcript]);
  const thread = run.kind === "chat" ? `?thread=${run.thread_id}` : "";
  return (
    <Page
      title={`A run in ${run.workspace}`}
      lead={
        <>
          Started <Time at={run.created_at} /> · <code>{run.id}</code>
        </>
      }
      actions={
        <Link className="button" href={`/workspaces/${run.workspace}${thread}`}>
          Open the workspace
        </Link>
      }
    >
      <div className="card stack" style={{ height: "calc(100vh - 176px)" }}>
        <Timeline transcript={transcript} mayWork={!!workspace && rightsIn(workspace).mayWork} />
      </div>
    </Page>
  );
}

function OneRun({ id }: { id: string }) {
  return <Loaded query={useGet("/runs/{run}", { path: { run: id } })}>{(run) => <Steps key={id} run={run} />}</Loaded>;
}

export default function Runs() {
  const { id } = useParams();
  return id ? <OneRun id={id} /> : <AllRuns />;
}
