import { Columns2 } from "lucide-react";
import { openDialog } from "@/ui";
import type { RunAction } from "../RunMenu";
import { hasAgent } from "../tree";

export default {
  label: "Replay on another model or role",
  icon: Columns2,
  order: 35,
  changes: true,
  offered: (tree) => hasAgent(tree) && !!tree.ending && tree.status !== "forked",
  async run({ id, workspace }) {
    const { default: ReplayForm } = await import("@/pages/replays/ReplayForm");
    openDialog(<ReplayForm workspace={workspace!} run={id} />);
  },
} satisfies RunAction;
