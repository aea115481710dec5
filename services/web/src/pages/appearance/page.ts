import { SwatchBook } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/appearance",
  label: "Appearance",
  icon: SwatchBook,
  group: "Settings",
  order: 90,
  view: lazy(() => import("./Appearance")),
} satisfies PageDefinition;
