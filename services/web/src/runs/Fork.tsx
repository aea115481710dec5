import { GitFork } from "lucide-react";
import { api, dataOf } from "@/api";
import { act, IconButton, navigate, toast } from "@/ui";
import { useEndedRun } from "./Forget";
import type { Entry } from "./tree";

export async function forkAt({ id, tree_id }: Entry) {
  const { workspace } = await dataOf(api.GET("/runs/{run}", { params: { path: { run: tree_id } } }));
  const thread = await dataOf(api.POST("/entries/{entry}/fork", { params: { path: { entry: id } }, body: {} }));
  navigate(`/workspaces/${workspace}?thread=${thread.id}`);
  toast("You are now in the fork");
}

/** A person's direct call is in no thread, so it has nothing to fork. */
export function Fork({ entry, what }: { entry: Entry; what: string }) {
  if (!useEndedRun(entry)?.some(({ kind, agent_id }) => kind === "input" && agent_id)) return null;
  return <IconButton icon={GitFork} label={`Fork at this ${what}`} onClick={() => act(() => forkAt(entry))} />;
}
