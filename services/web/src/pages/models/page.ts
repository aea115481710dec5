import { Cpu } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/models",
  label: "Models",
  icon: Cpu,
  group: "Library",
  order: 21,
  view: lazy(() => import("./Models")),
} satisfies PageDefinition;
