import { GitFork } from "lucide-react";
import { forkAt } from "../Fork";
import type { RunAction } from "../RunMenu";

export default {
  label: "Fork the thread from here",
  icon: GitFork,
  order: 30,
  changes: true,
  offered: (tree) => !!tree.input?.agent_id && !!tree.ending && tree.status !== "forked",
  run: (_, { ending }) => forkAt(ending!),
} satisfies RunAction;
