import { Inbox } from "lucide-react";
import { useParams } from "wouter";
import { useGet, useList } from "@/api";
import { ApprovalCard } from "@/runs/ApprovalCard";
import { gistOf, usePendingApprovals } from "@/runs/approvals";
import { Empty, Link, Loaded, More, Page, Status, Table, Tabs, Time, useParam } from "@/ui";

function Waiting() {
  const list = usePendingApprovals();
  return (
    <Loaded query={list}>
      {(approvals) => (
        <div className="stack">
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
          {!approvals.length && (
            <div className="card">
              <Empty icon={Inbox} title="Nothing is waiting">
                When a rule says that a call needs a person, its run pauses and the call appears here.
              </Empty>
            </div>
          )}
          <More list={list} />
        </div>
      )}
    </Loaded>
  );
}

function History() {
  return (
    <Table
      label="Approvals"
      rows={useList("/approvals")}
      empty={<Empty icon={Inbox} title="No call has needed approval yet" />}
      columns={[
        { title: "Answer", cell: (row) => <Status value={row.status} /> },
        { title: "Tool", cell: (row) => <Link href={`/approvals/${row.id}`}>{row.tool}</Link> },
        { title: "Arguments", kind: "wide", cell: (row) => <code className="muted">{gistOf(row.arguments)}</code> },
        { title: "Workspace", cell: (row) => row.workspace },
        { title: "Answered by", cell: (row) => row.answered_by ?? "–" },
        { title: "Asked", kind: "figure", cell: (row) => <Time at={row.created_at} /> },
      ]}
    />
  );
}

function One({ id }: { id: string }) {
  const query = useGet("/approvals/{approval}", { path: { approval: id } }, { refetchInterval: 4000 });
  return (
    <Page title="Approval" actions={<Link href="/approvals">All approvals</Link>}>
      <Loaded query={query}>{(approval) => <ApprovalCard approval={approval} />}</Loaded>
    </Page>
  );
}

export default function Approvals() {
  const { id } = useParams();
  const [tab, setTab] = useParam<"waiting" | "history">("show", "waiting");
  if (id) return <One id={id} />;
  return (
    <Page title="Approvals" lead="An approval covers exactly the call that you see, once.">
      <Tabs label="Show" value={tab} onChange={setTab} options={{ waiting: "Waiting", history: "History" }} />
      {tab === "waiting" ? <Waiting /> : <History />}
    </Page>
  );
}
