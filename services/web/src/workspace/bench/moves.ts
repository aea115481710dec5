/** Everything that can be done to a panel. */
import type { DockviewApi, DockviewGroupPanel, FloatingGroupOptions } from "dockview-react";
import { create } from "zustand";
import { type PanelId, PANELS } from "./panels";

export const EDGES = ["left", "right", "top", "bottom"] as const;
export type Edge = (typeof EDGES)[number];
export type Place = Edge | "centre" | "beside";

/** Saved with the layout. `over` is the edge that a panel slides from; `rolled` is its height when unrolled. */
export type Params = { over?: Edge; rolled?: number };

type Bench = { dock?: DockviewApi; maximized?: PanelId; focused?: PanelId; changes: number };

export const useBench = create<Bench>(() => ({ changes: 0 }));

export const dock = () => useBench.getState().dock!;
export const paramsOf = (id: string): Params => dock().getPanel(id)?.params ?? {};
const setParams = (id: string, params: Params) => dock().getPanel(id)?.api.updateParameters(params);

const SIZES: Record<Edge, number> = { left: 250, right: 380, top: 260, bottom: 240 };
const isSide = (edge: Edge) => edge === "left" || edge === "right";

export const edgeOf = ({ api: { location } }: DockviewGroupPanel) =>
  location.type === "edge" ? location.position : undefined;
const sideOf = (id: PanelId): Edge => (PANELS[id].home === "centre" ? "right" : PANELS[id].home);
const centres = () => dock().groups.filter((group) => group.api.location.type === "grid");

/** When a dock comes or goes, dockview resizes the dock opposite. This makes the centre give way instead. */
function keepingDocks<T>(change: () => T) {
  const open = dock().groups.filter((group) => edgeOf(group) && group.size && !group.api.isCollapsed());
  const sizes = open.map((group) => ({ group, width: group.width, height: group.height }));
  const result = change();
  for (const { group, width, height } of sizes)
    if (width !== group.width || height !== group.height) group.api.setSize({ width, height });
  return result;
}

function groupAt(place: Place, size?: number) {
  if (place === "centre" || place === "beside") {
    const first = centres()[0];
    if (first && place === "centre") return first;
    return dock().addGroup({ direction: "right" });
  }
  const options = { id: `${place}-dock`, initialSize: size ?? SIZES[place], minimumSize: isSide(place) ? 180 : 100 };
  const { id } = dock().getEdgeGroup(place) ?? keepingDocks(() => dock().addEdgeGroup(place, options));
  return dock().groups.find((group) => group.id === id)!;
}

export function put(id: PanelId, place: Place, size?: number) {
  const group = groupAt(place, size);
  const panel = dock().getPanel(id);
  if (!panel) dock().addPanel({ id, component: "panel", title: PANELS[id].title, position: { referenceGroup: group } });
  else if (panel.group !== group) panel.api.moveTo({ group });
  setParams(id, { over: undefined, rolled: undefined });
  group.api.expand();
}

const windows = () =>
  dock().panels.filter((panel) => panel.group.api.location.type === "floating" && !panel.params?.over);

/** Each new window opens to the right of the last, so that it hides none. */
function nextWindow(id: PanelId): FloatingGroupOptions {
  const { home } = PANELS[id];
  const width = { left: 250, right: 380, bottom: 560, centre: 480 }[home];
  const taken = windows().filter((panel) => panel.id !== id && panel.id !== "chat");
  const x = taken.reduce((sum, panel) => sum + panel.group.width + 14, 12);
  return {
    x: Math.min(x, Math.max(0, dock().width - width)),
    y: 90,
    width,
    height: Math.min(home === "bottom" ? 300 : 520, dock().height - 160),
  };
}

export function float(id: PanelId, box = nextWindow(id)) {
  if (!dock().getPanel(id)) put(id, "centre");
  dock().addFloatingGroup(dock().getPanel(id)!, box);
  setParams(id, { over: undefined, rolled: undefined });
}

/** Lays a panel over the centre, along an edge, without moving anything else. */
export function slideOver(id: PanelId, edge: Edge) {
  const size = SIZES[edge] + 40;
  const position = { [edge === "right" ? "right" : "left"]: 0, [edge === "bottom" ? "bottom" : "top"]: 0 };
  const box = isSide(edge) ? { width: size, height: dock().height } : { width: dock().width, height: size };
  float(id, { ...box, position: position as FloatingGroupOptions["position"] });
  setParams(id, { over: edge });
}

/** A panel that is not docked goes to its own edge. One that slid over will slide over again. */
export function collapse(id: PanelId) {
  const { over } = paramsOf(id);
  const panel = dock().getPanel(id)!;
  if (!edgeOf(panel.group)) put(id, over ?? sideOf(id));
  panel.group.api.collapse();
  setParams(id, { over });
}

export function roll(id: PanelId) {
  const { group } = dock().getPanel(id)!;
  const { rolled } = paramsOf(id);
  for (const panel of group.panels) setParams(panel.id, { rolled: rolled ? undefined : group.height });
  if (rolled) group.api.setSize({ height: rolled });
}

export const close = (id: PanelId) => dock().getPanel(id)?.api.close();

export function isShown(id: PanelId) {
  const panel = useBench.getState().dock?.getPanel(id);
  return !!panel && panel.group.activePanel === panel && !panel.group.api.isCollapsed() && !paramsOf(id).rolled;
}

/** Brings a panel into view, wherever it is. */
export function show(id: PanelId) {
  useBench.setState({ maximized: undefined, focused: id });
  if (!dock().getPanel(id)) {
    const { home } = PANELS[id];
    if (windows().length && isShown("blueprint")) float(id);
    else put(id, home === "centre" && centres().length === 1 && centres()[0]!.size ? "beside" : home);
  }
  const panel = dock().getPanel(id)!;
  if (paramsOf(id).rolled) roll(id);
  panel.api.setActive();
  panel.group.api.expand();
}

export function toggleMaximized(id = useBench.getState().focused ?? (dock().activePanel?.id as PanelId | undefined)) {
  useBench.setState(({ maximized }) => ({ maximized: maximized ? undefined : id }));
}

/** Collapses or expands what is at an edge. If nothing is, `first` opens there. */
export function toggleEdge(edge: Edge, first: PanelId) {
  useBench.setState({ maximized: undefined });
  const group = dock().getEdgeGroup(edge);
  const over = dock().panels.find((panel) => panel.params?.over === edge && !edgeOf(panel.group));
  if (over) collapse(over.id as PanelId);
  else if (!group) put(first, edge);
  else if (group.isCollapsed()) group.expand();
  else group.collapse();
}

/** Gives the editor the room. The chat and the terminal stay. */
export function makeRoomForEditor() {
  if (isShown("editor"))
    return void useBench.setState(({ maximized }) => ({ maximized: maximized === "editor" ? maximized : undefined }));
  const chat = dock().getPanel("chat");
  put("editor", "centre");
  for (const id of ["blueprint", "roster", "inspector"] as const) close(id);
  if (chat?.group === dock().getPanel("editor")!.group) put("chat", "right", 400);
  for (const { id } of windows()) put(id as PanelId, sideOf(id as PanelId));
  show("editor");
}

/** Keeps what dockview leaves to us true after any change: a rail's tabs stand upright, and no dock is empty. */
export function tidy() {
  for (const group of dock().groups) {
    const edge = edgeOf(group);
    const active = group.activePanel;
    if (!edge) continue;
    if (!active) keepingDocks(() => dock().removeEdgeGroup(edge));
    else if (!group.api.isCollapsed() && active.params?.over) {
      slideOver(active.id as PanelId, edge);
      if (group.size) group.api.collapse();
    } else {
      const header = group.api.isCollapsed() && isSide(edge) ? edge : "top";
      if (group.api.getHeaderPosition() !== header) group.api.setHeaderPosition(header);
    }
  }
}
