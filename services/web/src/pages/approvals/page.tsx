import { Inbox } from "lucide-react";
import { lazy } from "react";
import { usePendingApprovals } from "@/runs/approvals";
import type { PageDefinition } from "@/shell/pages";
import { Badge } from "@/ui";

function Waiting() {
  const { items, hasNextPage } = usePendingApprovals();
  return items.length > 0 && <Badge tone="warn">{items.length + (hasNextPage ? "+" : "")}</Badge>;
}

export default {
  route: "/approvals/:id?",
  label: "Approvals",
  icon: Inbox,
  group: "Work",
  order: 3,
  badge: Waiting,
  view: lazy(() => import("./Approvals")),
} satisfies PageDefinition;
