import { create } from "zustand";
import { setParams } from "@/ui";
import { makeRoomForEditor } from "../bench/moves";

/** Unsaved text, and the version of the file that it began from. */
export type Draft = { text: string; version: string | null };

/** By workspace, then by path. A file that is open and unchanged has null. */
const useOpen = create<Record<string, ReadonlyMap<string, Draft | null>>>(() => ({}));

const NONE = new Map<string, Draft | null>();

export const useOpenFiles = (workspace: string) => useOpen((open) => open[workspace] ?? NONE);

export const draftOf = (workspace: string, path: string) => useOpen.getState()[workspace]?.get(path);

/** With `undefined`, closes the file. */
export function setDraft(workspace: string, path: string, draft: Draft | null | undefined) {
  const files = new Map(useOpen.getState()[workspace]);
  if (draft === undefined) files.delete(path);
  else files.set(path, draft);
  useOpen.setState({ [workspace]: files });
}

/** Follows a file or folder to its new path or, with none, closes what was in it. */
export function moveOpenFiles(workspace: string, from: string, to?: string) {
  const shown = new URLSearchParams(location.search).get("file");
  for (const [path, draft] of useOpen.getState()[workspace] ?? NONE) {
    if (path !== from && !path.startsWith(`${from}/`)) continue;
    const moved = to && to + path.slice(from.length);
    setDraft(workspace, path, undefined);
    if (moved) setDraft(workspace, moved, draft);
    if (path === shown) setParams({ file: moved }, true);
  }
}

export function openFile(path: string) {
  setParams({ file: path });
  makeRoomForEditor();
}

addEventListener("beforeunload", (event) => {
  if (Object.values(useOpen.getState()).some((files) => [...files.values()].some(Boolean))) event.preventDefault();
});
