import { Boxes, FileUp } from "lucide-react";
import { useList } from "@/api";
import { act, Button, Empty, Link, Loaded, More, navigate, Page, pickFiles, textOf } from "@/ui";
import { WorkspaceCards } from "@/workspace/Cards";
import { NewWorkspace } from "@/workspace/NewWorkspace";
import { reviewFile } from "@/workspace/Plan";

function fromFile() {
  const review = async (file: File) => reviewFile(await textOf(file), (name) => navigate(`/workspaces/${name}`));
  pickFiles(([file]) => file && act(() => review(file)), { accept: ".yaml,.yml" });
}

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
      actions={
        <>
          <Button icon={FileUp} onClick={fromFile}>
            From a file
          </Button>
          <NewWorkspace />
        </>
      }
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
