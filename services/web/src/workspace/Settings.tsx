import { ArrowLeft } from "lucide-react";
import type { ComponentType } from "react";
import { Boundary, Link, Page, Tabs, useParam } from "@/ui";
import { useWorkspace } from "./current";

/** What each file in `settings/` exports as its default. Its view gets the workspace from `useWorkspace`. */
export type SettingsTab = { label: string; order?: number; view: ComponentType };

const found = import.meta.glob<SettingsTab>("./settings/*.tsx", { eager: true, import: "default" });
const TABS = new Map(
  Object.values(found)
    .sort((a, b) => (a.order ?? 50) - (b.order ?? 50))
    .map((tab) => [tab.label.toLowerCase(), tab]),
);

export default function Settings() {
  const { name } = useWorkspace();
  const [chosen, choose] = useParam("tab", "general");
  const View = TABS.get(chosen)?.view;
  const back = (
    <Link className="button" href={`/workspaces/${name}`}>
      <ArrowLeft /> Back to the workspace
    </Link>
  );
  return (
    <Page title={`Settings of ${name}`} actions={back}>
      <Tabs
        label="Settings"
        value={chosen}
        onChange={choose}
        options={Object.fromEntries([...TABS].map(([key, tab]) => [key, tab.label]))}
      />
      <Boundary key={chosen}>{View && <View />}</Boundary>
    </Page>
  );
}
