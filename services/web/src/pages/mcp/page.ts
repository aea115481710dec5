import { Plug } from "lucide-react";
import { lazy } from "react";
import type { PageDefinition } from "@/shell/pages";

export default {
  route: "/mcp-servers/:name?",
  label: "MCP servers",
  icon: Plug,
  group: "Library",
  order: 22,
  view: lazy(() => import("./Servers")),
} satisfies PageDefinition;
