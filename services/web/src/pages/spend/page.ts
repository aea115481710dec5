import { ChartColumn } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/spend",
  label: "Spend",
  icon: ChartColumn,
  group: "Govern",
  order: 33,
  view: lazy(() => import("./Spend")),
} satisfies PageDefinition;
