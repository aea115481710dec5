import { Link } from "lucide-react";
import { navigate } from "@/ui";
import type { RunAction } from "../RunMenu";

export default {
  label: "Open on its own page",
  icon: Link,
  order: 20,
  offered: () => !location.pathname.startsWith("/runs/"),
  run: (run) => navigate(`/runs/${run.id}`),
} satisfies RunAction;
