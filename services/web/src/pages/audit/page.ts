import { ShieldCheck } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/audit",
  label: "Audit",
  icon: ShieldCheck,
  group: "Govern",
  order: 31,
  view: lazy(() => import("./Audit")),
} satisfies PageDefinition;
