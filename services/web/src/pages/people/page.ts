import { Users } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/people",
  label: "People",
  icon: Users,
  group: "Settings",
  order: 40,
  view: lazy(() => import("./People")),
} satisfies PageDefinition;
