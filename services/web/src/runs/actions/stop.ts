import { Square } from "lucide-react";
import { api } from "@/api";
import type { RunAction } from "../RunMenu";

export const stopRun = (run: string) => api.POST("/runs/{run}/cancel", { params: { path: { run } } });

export default {
  label: "Stop this run",
  icon: Square,
  order: 0,
  changes: true,
  offered: (tree) => !tree.ending,
  run: (run) => stopRun(run.id),
} satisfies RunAction;
