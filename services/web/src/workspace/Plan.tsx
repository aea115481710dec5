import { api, dataOf } from "@/api";
import { Badge, Diff, FormDialog, openDialog, toast, visible } from "@/ui";

const TONES = { add: "good", change: "warn", remove: "bad" } as const;

/** Shows what a workspace file would change, and applies exactly that if asked. */
export async function reviewFile(text: string, onApplied: (workspace: string) => void) {
  const { workspace, changes, digest } = await dataOf(api.POST("/apply", { body: { text, dry_run: true } }));
  async function apply() {
    await api.POST("/apply", { body: { text, digest } });
    toast(`Applied to ${workspace}`);
    onApplied(workspace);
  }
  openDialog(
    <FormDialog wide title={`Changes to ${workspace}`} submit="Apply" disabled={!changes.length} onSubmit={apply}>
      {!changes.length && <p className="muted">The workspace already matches.</p>}
      {changes.map(({ action, kind, name, diff }) => (
        <div key={`${kind} ${name}`} className="stack tight">
          <div className="row">
            <Badge tone={TONES[action]}>{action}</Badge> {kind} <code>{name}</code>
          </div>
          {diff && <Diff patch={visible(diff)} />}
        </div>
      ))}
    </FormDialog>,
  );
}
