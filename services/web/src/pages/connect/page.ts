import { Cable } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/connect",
  label: "Connect",
  icon: Cable,
  group: "Settings",
  order: 42,
  view: lazy(() => import("./Connect")),
} satisfies PageDefinition;
