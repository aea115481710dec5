import { Scale } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/policy",
  label: "Policy",
  icon: Scale,
  group: "Govern",
  order: 30,
  view: lazy(() => import("./Policy")),
} satisfies PageDefinition;
