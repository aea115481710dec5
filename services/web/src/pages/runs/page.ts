import { Activity } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/runs/:id?",
  label: "Runs",
  icon: Activity,
  group: "Work",
  order: 4,
  view: lazy(() => import("./Runs")),
} satisfies PageDefinition;
