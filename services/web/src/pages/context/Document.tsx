import { Save, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, dataOf, refresh, type Schemas, useGet, useWhole } from "@/api";
import { useShortcut } from "@/shell/commands";
import { act, Badge, Button, CodeEditor, confirm, Diff, IconButton, Loaded, Tabs, useParam } from "@/ui";
import { Overtaken, useDraft } from "../parts/drafts";
import { Grants } from "../parts/Grants";
import { allows, within, type Workspace } from "../parts/scope";
import { History } from "./History";

type Props = { path: string; title: string; editable: boolean; onGone: () => void };

function Opened({ document, title, editable, onGone }: Props & { document: Schemas["Document"] }) {
  const { path, version } = document;
  const draft = useDraft(`document ${path}`, document);
  const [show, setShow] = useParam<string>("show", "text");
  const savable = editable && draft.dirty && !draft.overtaken;
  const save = () =>
    savable &&
    act(async () => {
      const { text } = draft;
      const saved = await dataOf(api.PUT("/context/document", { body: { path, text, if_version: draft.version } }));
      await refresh(/context/);
      draft.settle({ text, version: saved.version });
    }, "Saved");
  useShortcut("s", save);
  const remove = () =>
    confirm(`Delete ${title}?`, "Every version is erased, and agents stop reading it.", "Delete", async () => {
      await api.DELETE("/context/document", { params: { query: { path, if_version: version } } });
      draft.discard();
      onGone();
    });
  function restore(text: string) {
    draft.edit(text);
    setShow("text");
  }
  return (
    <div className="stack">
      <div className="row">
        <h2 className="clip" title={path}>
          {title}
        </h2>
        <Badge>version {version}</Badge>
        {draft.dirty && <Badge tone="warn">unsaved</Badge>}
        <span className="grow" />
        {draft.dirty && <Button onClick={draft.discard}>Discard</Button>}
        {editable && (
          <>
            <Button tone="primary" icon={Save} disabled={!savable} onClick={save}>
              Save
            </Button>
            <IconButton icon={Trash2} label="Delete" onClick={remove} />
          </>
        )}
      </div>
      <Overtaken draft={draft} />
      <Tabs
        label="Show"
        value={show}
        onChange={setShow}
        options={{ text: "Text", ...(editable && { changes: "Unsaved changes" }), history: "History" }}
      />
      {show === "text" && (
        <CodeEditor
          wrap
          label="Text"
          language={path.includes(".") ? path : "md"}
          readOnly={!editable}
          value={draft.text}
          onChange={draft.edit}
        />
      )}
      {show === "changes" && <Diff before={document.text} after={draft.text} />}
      {show === "history" && <History document={document} onRestore={editable && restore} />}
    </div>
  );
}

export function Document(props: Props) {
  const query = useGet("/context/document", { query: { path: props.path } });
  return <Loaded query={query}>{(document) => <Opened key={document.path} document={document} {...props} />}</Loaded>;
}

export function Bindings({ path, workspace, picker }: { path: string; workspace: Workspace; picker: ReactNode }) {
  const params = within(workspace.name);
  const { items } = useWhole("/workspaces/{workspace}/bindings", params);
  const may = allows(workspace, "mayWork");
  return (
    <Grants
      title="Attached to"
      verb="Attach"
      workspace={workspace.name}
      picker={picker}
      holders={items.filter((binding) => binding.path === path).map((binding) => binding.agent)}
      grant={may && ((agent) => api.POST("/workspaces/{workspace}/bindings", { params, body: { path, agent } }))}
      revoke={
        may &&
        ((agent) => api.DELETE("/workspaces/{workspace}/bindings", { params: { ...params, query: { path, agent } } }))
      }
    />
  );
}
