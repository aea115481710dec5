import { Sparkles } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/welcome",
  label: "Welcome",
  icon: Sparkles,
  view: lazy(() => import("./Welcome")),
} satisfies PageDefinition;
