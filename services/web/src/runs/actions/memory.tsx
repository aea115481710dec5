import { BookOpen } from "lucide-react";
import { openDialog } from "@/ui";
import type { RunAction } from "../RunMenu";

export default {
  label: "Documents that it read",
  icon: BookOpen,
  order: 25,
  offered: (tree) => !!tree.input?.agent_id,
  async run(run) {
    const { ReadBy } = await import("@/pages/context/ReadBy");
    openDialog(<ReadBy run={run} />);
  },
} satisfies RunAction;
