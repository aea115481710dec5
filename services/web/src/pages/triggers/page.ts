import { CalendarClock } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/triggers",
  label: "Triggers",
  icon: CalendarClock,
  group: "Work",
  order: 10,
  view: lazy(() => import("./Triggers")),
} satisfies PageDefinition;
