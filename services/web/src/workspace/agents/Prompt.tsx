import { Eraser, Pencil, Trash2, Unlink } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas, useGet } from "@/api";
import { FORGETTING, forgetEntry } from "@/runs/Forget";
import { act, Button, Code, confirm, count, FormDialog, Loaded, Notice, openDialog, TextArea, useParam } from "@/ui";
import { useWorkspace } from "../current";
import "./prompt.css";

type Part = Schemas["PromptPart"];
type Props = { agent: Schemas["Agent"]; onEdit: (tab: "setup" | "tools") => void };

const KINDS: Record<Part["kind"], string> = {
  role: "Role",
  instruction: "Instructions",
  bound_document: "Documents",
  shared_memory: "Shared memory",
  own_memory: "Own memory",
  tools: "Tools",
  history: "History",
};
const LATEST = 20;

const tokensIn = (parts: Part[]) => parts.reduce((sum, part) => sum + part.tokens, 0);

async function editDocument(path: string) {
  const { text, version } = await dataOf(api.GET("/context/document", { params: { query: { path } } }));
  const save = (edited: string) => api.PUT("/context/document", { body: { path, text: edited, if_version: version } });
  openDialog(
    <FormDialog wide title={`Edit ${path.split("/").at(-1)}`} submit="Save" onSubmit={(form) => save(form.raw("text"))}>
      <TextArea
        label="Text"
        name="text"
        className="mono"
        rows={18}
        defaultValue={text}
        hint={`Every agent that reads ${path} gets the new version.`}
      />
    </FormDialog>,
  );
}

function Edits({ part, onEdit }: { part: Part } & Pick<Props, "onEdit">) {
  const workspace = useWorkspace().path;
  const { kind, path, binding, entries = [] } = part;
  const unbind = () =>
    api.DELETE("/workspaces/{workspace}/bindings", {
      params: { path: workspace, query: { path: binding!.path, agent: binding!.agent ?? undefined } },
    });
  const erase = () => api.DELETE("/context/document", { params: { query: { path: path!, if_version: part.version } } });
  async function forget() {
    for (const entry of entries) await forgetEntry(entry);
  }
  return (
    <div className="row end">
      {(kind === "role" || kind === "tools") && (
        <Button icon={Pencil} onClick={() => onEdit(kind === "role" ? "setup" : "tools")}>
          Edit
        </Button>
      )}
      {path && (
        <Button icon={Pencil} onClick={() => act(() => editDocument(path))}>
          Edit
        </Button>
      )}
      {binding && (
        <Button icon={Unlink} onClick={() => act(unbind, "Unbound")}>
          {binding.agent ? "Unbind" : "Unbind from every agent"}
        </Button>
      )}
      {path && !binding && (
        <Button
          icon={Trash2}
          onClick={() => confirm(`Delete ${part.name}?`, "Every version of it is erased for good.", "Delete", erase)}
        >
          Delete
        </Button>
      )}
      {entries.length > 0 && (
        <Button icon={Eraser} onClick={() => confirm("Forget this turn?", FORGETTING, "Forget", forget)}>
          Forget
        </Button>
      )}
    </div>
  );
}

function PartView({ part, onEdit }: { part: Part } & Pick<Props, "onEdit">) {
  const { mayWork } = useWorkspace();
  const [open, setOpen] = useState(false);
  const title = { role: part.text, history: `${part.name}: ${part.text}` }[part.kind as string] ?? part.name;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="grow clip">{title.slice(0, 120)}</span>
        <span className="figure muted">{count(part.tokens)}</span>
      </summary>
      {open && (
        <div className="stack tight">
          <Code code={part.text.replace(/^\n+/, "")} />
          {mayWork && <Edits part={part} onEdit={onEdit} />}
        </div>
      )}
    </details>
  );
}

function Group({ kind, parts, onEdit }: { kind: Part["kind"]; parts: Part[] } & Pick<Props, "onEdit">) {
  const [most, setMost] = useState(LATEST);
  return (
    <div className="parts" data-part={kind}>
      <div className="row">
        <i />
        <span className="label grow">{KINDS[kind]}</span>
        {parts.length > 1 && <span className="figure">{count(tokensIn(parts))}</span>}
      </div>
      {parts.length > most && (
        <Button tone="quiet" onClick={() => setMost(most * 5)}>
          Show earlier ones
        </Button>
      )}
      {parts.slice(-most).map((part, n) => (
        <PartView key={part.path ?? part.entries?.[0] ?? n} part={part} onEdit={onEdit} />
      ))}
    </div>
  );
}

/** What the agent's model gets before the next message in the open thread. */
export function Prompt({ agent, onEdit }: Props) {
  const [open] = useParam("thread");
  const thread = agent.orchestrator && open && open !== "new" ? open : undefined;
  const query = useGet("/workspaces/{workspace}/agents/{agent}/prompt", {
    path: { ...useWorkspace().path, agent: agent.id },
    query: { thread },
  });
  return (
    <Loaded query={query}>
      {({ parts, tokens, window, fits, model }) => {
        const groups = [...Map.groupBy(parts, (part) => part.kind)];
        const usage = `${tokens.toLocaleString("en")} of ${window.toLocaleString("en")} tokens`;
        return (
          <>
            <div className="stack tight">
              <div className="row">
                <span className="figure grow">About {usage}</span>
                <span className="figure muted">{Math.round((100 * tokens) / window)}%</span>
              </div>
              <div className="window" role="img" aria-label={usage}>
                {groups.map(([kind, own]) => (
                  <i
                    key={kind}
                    data-part={kind}
                    title={`${KINDS[kind]}: ${tokensIn(own)} tokens`}
                    style={{ width: `${(100 * tokensIn(own)) / window}%` }}
                  />
                ))}
              </div>
              <small>
                Exactly what <code>{model}</code> gets before the next message.
              </small>
            </div>
            {!fits && (
              <Notice tone="bad">This does not fit the model's window. Remove a part, or choose another model.</Notice>
            )}
            {groups.map(([kind, own]) => (
              <Group key={kind} kind={kind} parts={own} onEdit={onEdit} />
            ))}
          </>
        );
      }}
    </Loaded>
  );
}
