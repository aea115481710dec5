import { Activity } from "lucide-react";
import { useList } from "@/api";
import { usePendingApprovals } from "@/runs/approvals";
import { RunTable } from "@/runs/RunTable";
import { Empty, Page, Section, Stat } from "@/ui";

export function Home() {
  const approvals = usePendingApprovals();
  return (
    <Page title="Home">
      <div className="stats">
        <Stat label="Waiting for approval" value={approvals.items.length} />
      </div>
      <Section title="Recent runs">
        <RunTable label="Recent runs" runs={useList("/runs")} empty={<Empty icon={Activity} title="No runs yet" />} />
      </Section>
    </Page>
  );
}
