import { Cog } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/gears/:name?",
  label: "Gears",
  icon: Cog,
  group: "Library",
  order: 20,
  view: lazy(() => import("./Gears")),
} satisfies PageDefinition;
