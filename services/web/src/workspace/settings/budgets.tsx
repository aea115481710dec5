import { Budgets } from "@/pages/spend/Budgets";
import { useWorkspace } from "../current";
import type { SettingsTab } from "../Settings";

const WorkspaceBudgets = () => <Budgets workspace={useWorkspace().name} />;

export default { label: "Budgets", order: 5, view: WorkspaceBudgets } satisfies SettingsTab;
