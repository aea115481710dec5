import type { Schemas } from "@/api";
import { usePendingApprovals } from "@/runs/approvals";
import { Badge, Link } from "@/ui";
import "./cards.css";
import { rightsIn } from "./current";

export function WorkspaceCards({ workspaces }: { workspaces: Schemas["Workspace"][] }) {
  const waiting = Map.groupBy(usePendingApprovals().items, (approval) => approval.workspace_id);
  return (
    <div className="workspace-cards">
      {workspaces.map((workspace) => (
        <Link key={workspace.id} className="option" href={`/workspaces/${workspace.name}`}>
          <span className="row">
            <strong className="grow clip">{workspace.name}</strong>
            {waiting.has(workspace.id) && <Badge tone="warn">{waiting.get(workspace.id)!.length} waiting</Badge>}
            {!rightsIn(workspace).mayWork && <Badge>view only</Badge>}
          </span>
          <span className="muted about">{workspace.description || workspace.root || "No description"}</span>
        </Link>
      ))}
    </div>
  );
}
