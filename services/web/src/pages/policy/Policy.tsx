import { Page } from "@/ui";
import { InWorkspace } from "../parts/scope";
import { PolicyEditor } from "./PolicyEditor";

export default function Policy() {
  return (
    <Page title="Policy" lead="Every tool call is decided before it runs. The first rule that matches wins.">
      <InWorkspace all="The whole install">
        {(workspace, picker) => <PolicyEditor key={workspace?.id} workspace={workspace} picker={picker} />}
      </InWorkspace>
    </Page>
  );
}
