import { BookOpen } from "lucide-react";
import { openDialog } from "@/ui";
import type { RunAction } from "../RunMenu";
import { hasAgent } from "../tree";

export default {
  label: "Documents that it read",
  icon: BookOpen,
  order: 25,
  offered: hasAgent,
  async run(run) {
    const { ReadBy } = await import("@/pages/context/ReadBy");
    openDialog(<ReadBy run={run} />);
  },
} satisfies RunAction;
