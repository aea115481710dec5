import { Boxes } from "lucide-react";
import { useList } from "@/api";
import { Empty, Link, Loaded, More, Page } from "@/ui";
import { WorkspaceCards } from "@/workspace/Cards";
import { NewWorkspace } from "@/workspace/NewWorkspace";

export default function Workspaces() {
  const list = useList("/workspaces");
  const example = (
    <Link className="button" href="/welcome">
      Start with the example
    </Link>
  );
  return (
    <Page
      title="Workspaces"
      lead="Each holds a team of agents, with its wiring, files and threads."
      actions={<NewWorkspace />}
    >
      <Loaded query={list}>
        {(workspaces) =>
          workspaces.length ? (
            <WorkspaceCards workspaces={workspaces} />
          ) : (
            <div className="card">
              <Empty icon={Boxes} title="No workspaces yet" action={example} />
            </div>
          )
        }
      </Loaded>
      <More list={list} />
    </Page>
  );
}
