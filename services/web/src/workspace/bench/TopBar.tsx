import { ChevronDown, LayoutDashboard, RotateCcw, Save, Settings, ShieldOff, Trash2 } from "lucide-react";
import { useCommands } from "@/shell/commands";
import { useSandbox, WAIVED } from "@/shell/sandbox";
import { type Action, Badge, Button, FormDialog, Link, Menu, MODIFIER, openDialog, TextField } from "@/ui";
import { useWorkspace } from "../current";

import { arrange, PRESETS, reset, useSavedLayouts } from "./layouts";
import { close, dock, isShown, show, toggleEdge, toggleMaximized, useBench } from "./moves";
import { PANEL_IDS, PANELS } from "./panels";

function saveLayout() {
  const keep = (name: string) =>
    useSavedLayouts.setState(({ saved }) => ({ saved: { ...saved, [name]: dock().toJSON() } }));
  openDialog(
    <FormDialog title="Save this layout" submit="Save" onSubmit={(form) => keep(form.text("name"))}>
      <TextField
        label="Name"
        name="name"
        required
        maxLength={40}
        pattern=".*\S.*"
        hint="Layouts stay on this device."
      />
    </FormDialog>,
  );
}

function forgetLayout(name: string) {
  const saved = { ...useSavedLayouts.getState().saved };
  delete saved[name];
  useSavedLayouts.setState({ saved });
}

function Layouts() {
  const { saved } = useSavedLayouts();
  const ready = Object.keys(PRESETS).map((label): Action => ({
    label,
    icon: LayoutDashboard,
    run: () => arrange(label),
  }));
  const own = Object.entries(saved).map(([label, layout]): Action => ({
    label,
    icon: LayoutDashboard,
    run: () => arrange(layout),
  }));
  const manage: Action[] = [
    { label: "Save this layout…", icon: Save, run: saveLayout },
    { label: "Reset the layout", icon: RotateCcw, run: reset },
  ];
  const removals = own.map(({ label }) => ({
    label: `Delete “${label}”`,
    icon: Trash2,
    run: () => forgetLayout(label),
  }));
  useCommands("Layouts", [...ready, ...own, ...manage]);
  return (
    <Menu
      label="Layouts"
      items={["Ready-made", ...ready, own.length > 0 && "Yours", ...own, "Manage", ...manage, ...removals]}
    >
      <Button tone="quiet" icon={LayoutDashboard} aria-label="Layout">
        <span className="name">Layout</span> <ChevronDown />
      </Button>
    </Menu>
  );
}

export function TopBar() {
  const { name, mayWork } = useWorkspace();
  const waived = useSandbox().data?.waived;
  useBench();
  useCommands("Panels", [
    ...PANEL_IDS.map((id) => ({ label: `Show ${PANELS[id].title}`, icon: PANELS[id].icon, run: () => show(id) })),
    { label: "Maximize or restore the panel", keys: `${MODIFIER}↵`, run: () => toggleMaximized() },
    { label: "Toggle the sidebar", keys: `${MODIFIER}B`, run: () => toggleEdge("left", "files") },
    { label: "Toggle the bottom dock", keys: `${MODIFIER}J`, run: () => toggleEdge("bottom", "terminal") },
  ]);
  return (
    <header className="top-bar">
      <h1 className="clip">{name}</h1>
      {!mayWork && <Badge>view only</Badge>}
      {waived && (
        <Badge tone="bad" title={WAIVED}>
          <ShieldOff /> No sandbox
        </Badge>
      )}
      <div className="chips" role="group" aria-label="Panels">
        {PANEL_IDS.map((id) => (
          <Button
            key={id}
            tone="quiet"
            icon={PANELS[id].icon}
            aria-label={PANELS[id].title}
            title={PANELS[id].title}
            aria-pressed={isShown(id)}
            onClick={() => (isShown(id) && !useBench.getState().maximized ? close(id) : show(id))}
          >
            <span className="name">{PANELS[id].title}</span>
          </Button>
        ))}
      </div>
      <Layouts />
      <Link href={`/workspaces/${name}/settings`} className="button" data-kind="quiet" aria-label="Settings">
        <Settings />
        <span className="name">Settings</span>
      </Link>
    </header>
  );
}
