import { Columns2 } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/replays/:workspace?/:id?",
  label: "Replays",
  icon: Columns2,
  group: "Work",
  order: 11,
  view: lazy(() => import("./Replays")),
} satisfies PageDefinition;
