import { Activity } from "lucide-react";
import { useState } from "react";
import { Redirect } from "wouter";
import { type List, useGet, useList } from "@/api";
import { ApprovalCard } from "@/runs/ApprovalCard";
import { usePendingApprovals } from "@/runs/approvals";
import { RunTable } from "@/runs/RunTable";
import { SandboxNotice } from "@/shell/sandbox";
import { useAdmin } from "@/shell/session";
import { count, Empty, Failure, Link, Loading, money, Page, plural, Section, Stat, tokensIn } from "@/ui";
import { WorkspaceCards } from "@/workspace/Cards";
import { NewWorkspace } from "@/workspace/NewWorkspace";

const LIVE = { refetchInterval: 5000 };
const DAY = 86_400_000;

const sizeOf = ({ items, hasNextPage }: List<unknown>, part = items) =>
  `${part.length}${hasNextPage && part.length === items.length ? "+" : ""}`;

function Spend() {
  const total = useGet("/spend", undefined, { refetchInterval: 30_000 }).data?.total;
  const tokens = `${count(total?.calls ? tokensIn(total) : 0)} tokens`;
  const unpriced = total?.unpriced_calls ? `${plural(total.unpriced_calls, "call")} with no price` : undefined;
  if (total?.cost == null)
    return (
      <Stat
        label="Spend this month"
        value={tokens}
        note={<Link href="/spend">{unpriced ?? "No model calls yet"}</Link>}
      />
    );
  return (
    <Stat
      label="Spend this month"
      value={money(total.cost)}
      note={<Link href="/spend">{unpriced ? `${tokens}; ${unpriced}` : tokens}</Link>}
    />
  );
}

function Overview({ children }: { children: React.ReactNode }) {
  const [since] = useState(() => Date.now() - DAY);
  const approvals = usePendingApprovals();
  const running = useList("/runs", { query: { status: "running" } }, LIVE);
  const failures = useList("/runs", { query: { status: "failed" } }, LIVE);
  const recent = useList("/runs", undefined, LIVE).items.filter(
    ({ kind, status }) => kind !== "direct" && status !== "running" && status !== "failed",
  );
  const failed = failures.items.filter((run) => Date.parse(run.created_at) > since);
  const waiting = approvals.items.length;
  return (
    <>
      <div className="stats">
        <Stat
          label="Waiting for approval"
          value={sizeOf(approvals)}
          tone={waiting ? "warn" : undefined}
          note={<Link href="/approvals">Open the inbox</Link>}
        />
        <Stat label="Running" value={sizeOf(running)} note={<Link href="/runs?status=running">See these runs</Link>} />
        <Stat
          label="Failed in 24 hours"
          value={sizeOf(failures, failed)}
          tone={failed.length ? "bad" : undefined}
          note={<Link href="/runs?status=failed">See why</Link>}
        />
        <Spend />
      </div>
      {waiting > 0 && (
        <Section
          title="Waiting for approval"
          actions={waiting > 2 && <Link href="/approvals">See all {sizeOf(approvals)}</Link>}
        >
          {approvals.items.slice(0, 2).map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
        </Section>
      )}
      {running.items.length + failed.length > 0 && (
        <Section title="Running and failed">
          <RunTable
            label="Running and failed runs"
            runs={[...running.items.slice(0, 5), ...failed.slice(0, 5)]}
            empty={null}
          />
        </Section>
      )}
      {children}
      <Section title="Recent runs" actions={<Link href="/runs">All runs</Link>}>
        <RunTable
          label="Recent runs"
          runs={recent.slice(0, 6)}
          empty={
            <Empty icon={Activity} title="No other runs">
              Open a workspace and give it a task.
            </Empty>
          }
        />
      </Section>
    </>
  );
}

export function Home() {
  const { items, isPending, error } = useList("/workspaces");
  const admin = useAdmin();
  if (isPending) return <Loading />;
  if (!items.length && !error && admin) return <Redirect to="/welcome" replace />;
  return (
    <Page title="Home" actions={<NewWorkspace />}>
      <Failure error={error} />
      <SandboxNotice />
      <Overview>
        <Section title="Workspaces" actions={items.length > 8 && <Link href="/workspaces">All workspaces</Link>}>
          <WorkspaceCards workspaces={items.slice(0, 8)} />
          {!items.length && (
            <p className="muted">
              None is yours or shared with you yet. <Link href="/welcome">Start with the example.</Link>
            </p>
          )}
        </Section>
      </Overview>
    </Page>
  );
}
