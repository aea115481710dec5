import { Globe } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/searches",
  label: "Web searches",
  icon: Globe,
  group: "Govern",
  order: 32,
  view: lazy(() => import("./Searches")),
} satisfies PageDefinition;
