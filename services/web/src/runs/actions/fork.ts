import { GitFork } from "lucide-react";
import { api, dataOf } from "@/api";
import { navigate, toast } from "@/ui";
import type { RunAction } from "../RunMenu";

export default {
  label: "Fork the thread from here",
  icon: GitFork,
  order: 30,
  changes: true,
  offered: (tree) => !!tree.input?.agent_id && !!tree.ending && tree.status !== "forked",
  async run({ workspace }, { ending }) {
    const thread = await dataOf(
      api.POST("/entries/{entry}/fork", { params: { path: { entry: ending!.id } }, body: {} }),
    );
    navigate(`/workspaces/${workspace}?thread=${thread.id}`);
    toast("You are now in the fork");
  },
} satisfies RunAction;
