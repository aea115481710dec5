import type { LucideIcon } from "lucide-react";
import type { Schemas } from "@/api";
import { api, dataOf } from "@/api";
import { act, Menu } from "@/ui";
import type { Tree } from "./tree";

/** What each file in `actions/` exports as its default. */
export type RunAction = {
  label: string;
  icon: LucideIcon;
  order?: number;
  /** Whether it is only for those who may work in the workspace. */
  changes?: boolean;
  offered?: (tree: Tree) => boolean;
  /** What it throws becomes a toast. */
  run: (run: Schemas["Run"], tree: Tree) => unknown;
};

const found = import.meta.glob<RunAction>("./actions/*.{ts,tsx}", { eager: true, import: "default" });
const ACTIONS = Object.values(found).sort((a, b) => (a.order ?? 50) - (b.order ?? 50));

export function RunMenu({ tree, mayWork }: { tree: Tree; mayWork: boolean }) {
  const read = () => dataOf(api.GET("/runs/{run}", { params: { path: { run: tree.id } } }));
  const items = ACTIONS.filter(({ changes, offered }) => (mayWork || !changes) && (offered?.(tree) ?? true)).map(
    ({ label, icon, run }) => ({ label, icon, run: () => act(async () => run(await read(), tree)) }),
  );
  return <Menu label="Run actions" items={items} />;
}
