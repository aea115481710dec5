import { Command } from "cmdk";
import { Boxes, Moon, Search, Sun, SunMoon } from "lucide-react";
import { useList } from "@/api";
import { useAppearance } from "@/appearance/settings";
import { type Action, closeDialog, Dialog, navigate } from "@/ui";
import { useOffered } from "./commands";
import { linkOf, MENU } from "./pages";

const SCHEMES: Action[] = [
  { label: "Light mode", icon: Sun, run: () => useAppearance.setState({ scheme: "light" }) },
  { label: "Dark mode", icon: Moon, run: () => useAppearance.setState({ scheme: "dark" }) },
  { label: "Follow the system", icon: SunMoon, run: () => useAppearance.setState({ scheme: "system" }) },
];

export default function Palette() {
  const workspaces = useList("/workspaces").items;
  const groups: Record<string, Action[]> = {
    ...useOffered(),
    "Go to": MENU.map((page) => ({
      label: page.label,
      icon: page.icon,
      run: () => navigate(linkOf(page)),
    })),
    Workspaces: workspaces.map(({ name }) => ({
      label: name,
      icon: Boxes,
      run: () => navigate(`/workspaces/${name}`),
    })),
    Appearance: SCHEMES,
  };
  function choose(action: Action) {
    closeDialog();
    setTimeout(action.run);
  }
  return (
    <Dialog bare title="Command palette">
      <Command label="Search commands" loop vimBindings={false}>
        <div className="search">
          <Search />
          <Command.Input placeholder="Search pages, workspaces and commands" />
          <kbd>Esc</kbd>
        </div>
        <Command.List>
          <Command.Empty className="empty muted">Nothing matches.</Command.Empty>
          {Object.entries(groups).map(
            ([heading, actions]) =>
              actions.length > 0 && (
                <Command.Group key={heading} value={heading} heading={<span className="label">{heading}</span>}>
                  {actions.map((action, n) => (
                    <Command.Item key={n} value={`${action.label} ${heading} ${n}`} onSelect={() => choose(action)}>
                      {action.icon && <action.icon />}
                      {action.label}
                      {action.keys && <kbd>{action.keys}</kbd>}
                    </Command.Item>
                  ))}
                </Command.Group>
              ),
          )}
        </Command.List>
      </Command>
    </Dialog>
  );
}
