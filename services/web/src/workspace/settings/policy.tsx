import { PolicyEditor } from "@/pages/policy/PolicyEditor";
import { useWorkspace } from "../current";
import type { SettingsTab } from "../Settings";

const Policy = () => <PolicyEditor workspace={useWorkspace()} />;

export default { label: "Policy", order: 4, view: Policy } satisfies SettingsTab;
