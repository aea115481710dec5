import type { SerializedDockview } from "dockview-react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { type Look, useAppearance } from "@/appearance/settings";
import { setParams } from "@/ui";
import { collapse, dock, EDGES, float, makeRoomForEditor, put, show, tidy, useBench } from "./moves";
import { PANELS } from "./panels";

const share = (part: number, least: number) => Math.max(least, Math.round(innerWidth * part));

export const PRESETS: Record<string, () => void> = {
  Converse() {
    put("chat", "centre");
    put("files", "left");
    put("roster", "left");
    if (innerWidth < 900) collapse("roster");
  },
  Build() {
    put("editor", "centre");
    put("files", "left", 210);
    put("chat", "right", share(0.29, 340));
    put("terminal", "bottom");
  },
  "Wire up"() {
    put("blueprint", "centre");
    put("roster", "left", 220);
    put("inspector", "right");
    collapse("roster");
  },
  "Canvas-first"() {
    put("blueprint", "centre");
    float("chat", { position: { top: 36, right: 4 }, width: share(0.3, 340), height: dock().height - 40 });
  },
  "Watch one agent"() {
    put("chat", "centre");
    put("roster", "left", 220);
    put("inspector", "right");
  },
};

const OF_LOOK: Record<Look, string> = { instrument: "Converse", canvas: "Canvas-first" };
const KEY = "cogward.layout";

export const useSavedLayouts = create(
  persist<{ saved: Record<string, SerializedDockview> }>(() => ({ saved: {} }), { name: "cogward.layouts" }),
);

function clear() {
  useBench.setState({ maximized: undefined, focused: undefined });
  for (const edge of EDGES) if (dock().getEdgeGroup(edge)) dock().removeEdgeGroup(edge);
  dock().clear();
}

export function arrange(layout: string | SerializedDockview) {
  clear();
  if (typeof layout === "string") PRESETS[layout]!();
  else dock().fromJSON(layout);
  tidy();
}

export function reset() {
  arrange(OF_LOOK[useAppearance.getState().look]);
}

/** This tab keeps its own layout. The latest from any tab seeds new ones. */
export function remember() {
  const kept = JSON.stringify({ look: useAppearance.getState().look, layout: dock().toJSON(), link: location.href });
  sessionStorage.setItem(KEY, kept);
  localStorage.setItem(KEY, kept);
}

/** Shows what a link is about. */
function reveal() {
  const params = new URLSearchParams(location.search);
  if (params.has("thread")) show("chat");
  if (params.has("file")) makeRoomForEditor();
  if (params.has("agent")) show("inspector");
}

/** A change of look brings that look's layout. So does a stored layout that cannot be used. */
export function restore() {
  if (new URLSearchParams(location.search).get("layout") === "reset") {
    setParams({ layout: undefined }, true);
    return reset();
  }
  let fresh = true;
  try {
    const { look, layout, link } = JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "{}");
    fresh = link !== location.href;
    const usable = look === useAppearance.getState().look && Object.keys(layout.panels).every((id) => id in PANELS);
    if (usable) arrange(layout);
    else reset();
  } catch {
    reset();
  }
  if (fresh) reveal();
}
