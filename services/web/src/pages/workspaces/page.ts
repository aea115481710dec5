import { Boxes } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/workspaces",
  label: "Workspaces",
  icon: Boxes,
  group: "Work",
  order: 2,
  view: lazy(() => import("./Workspaces")),
} satisfies PageDefinition;
