import { Copy } from "lucide-react";
import { copy } from "@/ui";
import type { RunAction } from "../RunMenu";

export default {
  label: "Copy the answer",
  icon: Copy,
  order: 10,
  offered: (tree) => tree.status === "succeeded",
  run: (run) => copy(run.output ?? ""),
} satisfies RunAction;
