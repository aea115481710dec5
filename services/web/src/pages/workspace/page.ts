import { Boxes } from "lucide-react";

import type { PageDefinition } from "@/shell/pages";
import { Workspace } from "./Workspace";

export default {
  route: "/workspaces/:name/:part?",
  label: "Workspace",
  icon: Boxes,
  view: Workspace,
} satisfies PageDefinition;
