import { ScrollText } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/instructions/:name?",
  label: "Instructions",
  icon: ScrollText,
  group: "Library",
  order: 23,
  view: lazy(() => import("./Instructions")),
} satisfies PageDefinition;
