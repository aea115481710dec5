import { KeyRound } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/account",
  label: "Account",
  icon: KeyRound,
  group: "Settings",
  order: 41,
  view: lazy(() => import("./Account")),
} satisfies PageDefinition;
