import { create } from "zustand";
import { Button, Diff, Notice } from "@/ui";

type Versioned = { text: string; version: number };

/** Unsaved text outlasts a move to another page. */
const useDrafts = create<Record<string, Versioned | undefined>>(() => ({}));

addEventListener("beforeunload", (event) => {
  if (Object.values(useDrafts.getState()).some(Boolean)) event.preventDefault();
});

/** Edits to `saved`. `version` stays the one that they began from, which is what a save must name. */
export function useDraft(key: string, saved: Versioned) {
  const draft = useDrafts((drafts) => drafts[key]);
  const keep = (next?: Versioned) => useDrafts.setState({ [key]: next });
  const { text, version } = draft ?? saved;
  return {
    text,
    version,
    saved,
    dirty: text !== saved.text,
    overtaken: version !== saved.version && text !== saved.text,
    edit: (next: string) => keep(next === saved.text ? undefined : { text: next, version }),
    rebase: () => keep({ text, version: saved.version }),
    discard: () => keep(),
    /** After a save. Whatever was typed while it was under way stays, as an edit of the new version. */
    settle(sent: { text: string; version: number }) {
      const typed = useDrafts.getState()[key]?.text ?? sent.text;
      keep(typed === sent.text ? undefined : { text: typed, version: sent.version });
    },
  };
}

export type Draft = ReturnType<typeof useDraft>;

export function Overtaken({ draft }: { draft: Draft }) {
  if (!draft.overtaken) return null;
  return (
    <Notice tone="warn">
      <div className="stack">
        <p>Version {draft.saved.version} was saved while you were editing. Your text would change it like this:</p>
        <Diff before={draft.saved.text} after={draft.text} />
        <div className="row">
          <Button onClick={draft.rebase}>Keep my text</Button>
          <Button onClick={draft.discard}>Take version {draft.saved.version}</Button>
        </div>
      </div>
    </Notice>
  );
}
