import { Library } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/context",
  label: "Context",
  icon: Library,
  group: "Library",
  order: 24,
  view: lazy(() => import("./Context")),
} satisfies PageDefinition;
