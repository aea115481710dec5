import {
  type DockviewApi,
  DockviewReact,
  type IDockviewPanelHeaderProps,
  type IDockviewPanelProps,
} from "dockview-react";
import "dockview-react/dist/styles/dockview.css";
import { LayoutGrid, Minimize2 } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { useAppearance } from "@/appearance/settings";
import { useShortcut } from "@/shell/commands";
import { Boundary, Button, Empty, MODIFIER } from "@/ui";
import "./bench.css";
import { Controls } from "./Controls";
import { remember, reset, restore } from "./layouts";
import { isShown, tidy, toggleEdge, toggleMaximized, useBench } from "./moves";
import { PANEL_IDS, type PanelId, PANELS } from "./panels";

// Each panel renders into an element of its own, which is moved about. So it keeps its state wherever it goes.
const HOSTS = Object.fromEntries(
  PANEL_IDS.map((id) => {
    const host: HTMLElement = Object.assign(document.createElement("div"), {
      className: `panel ${id}-panel`,
    });
    for (const event of ["pointerdown", "focusin"])
      host.addEventListener(event, () => useBench.setState({ focused: id }), true);
    return [id, host];
  }),
) as Record<PanelId, HTMLElement>;

function Slot({ id }: { id: PanelId }) {
  const slot = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const focused = document.activeElement as HTMLElement;
    slot.current!.replaceChildren(HOSTS[id]);
    if (HOSTS[id].contains(focused)) focused.focus();
  }, [id]);
  return <div ref={slot} className="slot" />;
}

function Docked({ api }: IDockviewPanelProps) {
  const away = useBench(({ maximized }) => maximized === api.id);
  return away ? <div className="slot" /> : <Slot id={api.id as PanelId} />;
}

function Title({ id }: { id: PanelId }) {
  const { icon: Icon, title } = PANELS[id];
  return (
    <span className="panel-title">
      <Icon />
      {title}
    </span>
  );
}

const Tab = ({ api }: IDockviewPanelHeaderProps) => <Title id={api.id as PanelId} />;

const Bare = () => (
  <Empty icon={LayoutGrid} title="Nothing is in the centre" action={<Button onClick={reset}>Reset the layout</Button>}>
    Open a panel from the bar above.
  </Empty>
);

/** A panel starts when it is first seen, and then lives as long as the workspace is open. */
function Contents() {
  useBench();
  const [started, setStarted] = useState<PanelId[]>([]);
  const fresh = PANEL_IDS.filter((id) => isShown(id) && !started.includes(id));
  if (fresh.length) setStarted([...started, ...fresh]);
  return started.map((id) => {
    const View = PANELS[id].view;
    return createPortal(
      <Boundary>
        <View />
      </Boundary>,
      HOSTS[id],
      id,
    );
  });
}

function watch(dock: DockviewApi) {
  function changed() {
    if (useBench.getState().dock !== dock) return;
    tidy();
    remember();
    useBench.setState(({ changes }) => ({ changes: changes + 1 }));
  }
  dock.onDidLayoutChange(changed);
  dock.onDidAddGroup((group) => group.api.onDidCollapsedChange(() => queueMicrotask(changed)));
  dock.onDidActivePanelChange(() => useBench.setState({ focused: dock.activePanel?.id as PanelId | undefined }));
  useBench.setState({ dock });
  restore();
}

/** Dockview gives floating windows an `aria-level`, which a dialog may not have. */
function withoutLevels(element: HTMLDivElement) {
  const strip = () =>
    element
      .querySelectorAll(".dv-resize-container[aria-level]")
      .forEach((float) => float.removeAttribute("aria-level"));
  const changes = new MutationObserver(strip);
  strip();
  changes.observe(element, { subtree: true, attributeFilter: ["aria-level"] });
  return () => changes.disconnect();
}

const COMPONENTS = { panel: Docked };
const THEME = { name: "cogward", className: "dockview-theme-dark cogward-dock" };
const THEMES = { instrument: THEME, canvas: { ...THEME, gap: 8 } };

export function Bench() {
  const maximized = useBench((bench) => bench.maximized);
  const look = useAppearance((settings) => settings.look);
  useLayoutEffect(() => () => useBench.setState({ dock: undefined, maximized: undefined }), []);
  useEffect(() => {
    const leaving = () => useBench.getState().dock && remember();
    addEventListener("pagehide", leaving);
    return () => removeEventListener("pagehide", leaving);
  }, []);
  useShortcut("Enter", () => toggleMaximized());
  useShortcut("b", () => toggleEdge("left", "files"));
  useShortcut("j", () => toggleEdge("bottom", "terminal"));
  return (
    <div className="bench">
      <div ref={withoutLevels} className="dock" data-covered={maximized}>
        <DockviewReact
          theme={THEMES[look]}
          components={COMPONENTS}
          defaultTabComponent={Tab}
          rightHeaderActionsComponent={Controls}
          watermarkComponent={Bare}
          floatingGroupDragHandle="tabbar"
          floatingGroupBounds="boundedWithinViewport"
          disableTabsOverflowList
          onReady={({ api }) => watch(api)}
        />
      </div>
      {maximized && (
        <div className="maximized" role="region" aria-label={PANELS[maximized].title}>
          <header>
            <Title id={maximized} />
            <Button tone="quiet" icon={Minimize2} onClick={() => toggleMaximized()}>
              Restore <kbd>{MODIFIER}↵</kbd>
            </Button>
          </header>
          <Slot id={maximized} />
        </div>
      )}
      <Contents />
    </div>
  );
}
