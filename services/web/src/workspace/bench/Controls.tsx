import type { IDockviewHeaderActionsProps } from "dockview-react";
import {
  AppWindow,
  ChevronDown,
  ChevronUp,
  Columns2,
  Layers2,
  Maximize2,
  Minus,
  PanelBottom,
  PanelLeft,
  PanelRight,
  PanelTop,
  Square,
  X,
} from "lucide-react";
import { IconButton, Menu, type MenuItem, MODIFIER } from "@/ui";
import {
  close,
  collapse,
  edgeOf,
  EDGES,
  float,
  paramsOf,
  put,
  roll,
  slideOver,
  toggleMaximized,
  useBench,
} from "./moves";
import { type PanelId, PANELS } from "./panels";

const ICONS = { left: PanelLeft, right: PanelRight, top: PanelTop, bottom: PanelBottom };

/** The buttons in a group's header. They act on its front panel. */
export function Controls({ group }: IDockviewHeaderActionsProps) {
  useBench();
  const id = group.activePanel?.id as PanelId | undefined;
  if (!id || group.api.isCollapsed()) return null;
  const { over, rolled } = paramsOf(id);
  const edge = edgeOf(group);
  const floating = group.api.location.type === "floating";
  const { title } = PANELS[id];
  const items: MenuItem[] = [
    { label: "Maximize", icon: Maximize2, keys: `${MODIFIER}↵`, run: () => toggleMaximized(id) },
    { label: "Float", icon: AppWindow, run: () => float(id) },
    edge && { label: "Slide over the centre", icon: Layers2, run: () => slideOver(id, edge) },
    over && { label: "Push the centre aside", icon: Columns2, run: () => put(id, over) },
    { label: "Collapse to a rail", icon: Minus, run: () => collapse(id) },
    { label: "Close", icon: X, run: () => close(id) },
    "Dock",
    ...EDGES.map((to) => ({ label: `At the ${to}`, icon: ICONS[to], run: () => put(id, to) })),
    { label: "In the centre", icon: Square, run: () => put(id, "centre") },
    { label: "Beside the centre", icon: Columns2, run: () => put(id, "beside") },
  ];
  return (
    <div className="controls" data-over={floating ? over : undefined} data-rolled={(floating && rolled) || undefined}>
      <Menu label={`Arrange ${title}`} items={items} />
      {edge || over ? (
        <IconButton icon={Minus} label={`Collapse ${title}`} onClick={() => collapse(id)} />
      ) : (
        <>
          {floating && (
            <IconButton
              icon={rolled ? ChevronDown : ChevronUp}
              label={`${rolled ? "Unroll" : "Roll up"} ${title}`}
              onClick={() => roll(id)}
            />
          )}
          <IconButton icon={Maximize2} label={`Maximize ${title}`} onClick={() => toggleMaximized(id)} />
        </>
      )}
    </div>
  );
}
