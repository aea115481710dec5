import { House } from "lucide-react";
import type { PageDefinition } from "@/shell/pages";
import { Home } from "./Home";

export default { route: "/", label: "Home", icon: House, group: "Work", order: 1, view: Home } satisfies PageDefinition;
