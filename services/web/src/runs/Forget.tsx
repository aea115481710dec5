import { Eraser } from "lucide-react";
import { createContext, use } from "react";
import { useStore } from "zustand";
import { api } from "@/api";
import { confirm, IconButton } from "@/ui";
import type { Transcript } from "./transcript";
import { endingOf, type Entry } from "./tree";

export const Shown = createContext<{ transcript: Transcript; mayWork: boolean } | null>(null);

export const FORGETTING =
  "Its text is erased for good, and no model is sent it again. The log keeps the fact that it happened.";

export const forgetEntry = (entry: number) => api.DELETE("/entries/{entry}", { params: { path: { entry } } });

/** The entries of the entry's run, once it has ended and if the reader may change the thread. */
export function useEndedRun({ tree_id }: Entry) {
  const { transcript, mayWork } = use(Shown)!;
  return useStore(transcript.store, ({ trees }) => {
    const entries = trees.findLast((tree) => tree[0]!.tree_id === tree_id);
    return mayWork && entries && endingOf(entries) ? entries : undefined;
  });
}

export function Forget({ entry, what }: { entry: Entry; what: string }) {
  const { transcript } = use(Shown)!;
  if (!useEndedRun(entry) || entry.forgotten) return null;
  const forget = () => forgetEntry(entry.id).then(() => transcript.reread());
  return (
    <IconButton
      icon={Eraser}
      label={`Forget this ${what}`}
      onClick={() => confirm(`Forget this ${what}?`, FORGETTING, "Forget", forget)}
    />
  );
}
