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

/** Offered once the entry's run has ended. */
export function Forget({ entry, what }: { entry: Entry; what: string }) {
  const { transcript, mayWork } = use(Shown)!;
  const ended = useStore(
    transcript.store,
    ({ trees }) => !!endingOf(trees.findLast((tree) => tree[0]!.tree_id === entry.tree_id) ?? []),
  );
  if (!mayWork || !ended || entry.forgotten) return null;
  const forget = () => forgetEntry(entry.id).then(() => transcript.reread());
  return (
    <IconButton
      icon={Eraser}
      label={`Forget this ${what}`}
      onClick={() => confirm(`Forget this ${what}?`, FORGETTING, "Forget", forget)}
    />
  );
}
