import { GitFork } from "lucide-react";
import { forkAt } from "../Fork";
import type { RunAction } from "../RunMenu";
import { hasAgent } from "../tree";

export default {
  label: "Fork the thread from here",
  icon: GitFork,
  order: 30,
  changes: true,
  offered: (tree) => hasAgent(tree) && !!tree.ending && tree.status !== "forked",
  run: (_, { ending }) => forkAt(ending!),
} satisfies RunAction;
