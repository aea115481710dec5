import { Undo2 } from "lucide-react";
import { api, dataOf, type Schemas } from "@/api";
import { Badge, Diff, FormDialog, Notice, openDialog, toast, visible } from "@/ui";
import type { RunAction } from "../RunMenu";

const STATES = {
  changed: "changed since, so it is left alone",
  unsaved: "no copy of it, or of what it holds, was kept",
  undone: "undone already",
};

function Undo({ run, plan }: { run: string; plan: Schemas["UndoPlan"] }) {
  async function undo() {
    const { data } = await api.POST("/runs/{run}/undo", {
      params: { path: { run } },
      body: { digest: plan.digest, skip_changed: true },
    });
    toast(data?.output ?? "Done");
  }
  const ready = plan.files.some((file) => file.state === "ready");
  return (
    <FormDialog wide title="Undo this run's file changes" submit="Undo" disabled={!ready} onSubmit={undo}>
      {!plan.files.length && <p className="muted">No file change can be undone.</p>}
      {plan.files.map(({ path, action, state, diff }) => (
        <div key={path} className="stack tight">
          <div className="row">
            <code>{visible(path)}</code>
            {state === "ready" ? <Badge tone="accent">{action}</Badge> : <Badge tone="warn">{STATES[state]}</Badge>}
          </div>
          {diff && <Diff patch={visible(diff)} />}
        </div>
      ))}
      {plan.cannot_undo.length > 0 && <Notice tone="warn">This cannot be undone: {plan.cannot_undo.join("; ")}</Notice>}
    </FormDialog>
  );
}

export default {
  label: "Undo its file changes…",
  icon: Undo2,
  changes: true,
  offered: (tree) => !!tree.ending && tree.entries.some((entry) => entry.kind === "call"),
  async run({ id }) {
    openDialog(<Undo run={id} plan={await dataOf(api.GET("/runs/{run}/undo", { params: { path: { run: id } } }))} />);
  },
} satisfies RunAction;
