import { type Edge, MarkerType } from "@xyflow/react";
import { Bot, Crown, Users } from "lucide-react";
import { useMemo } from "react";
import { useActivity } from "../activity";
import { useAgents } from "../current";
import { agentNode, EVERYONE, type Grant, type Layer, LAYERS, type Target } from "../grants";
import { layOut, NODE } from "./layout";
import type { Box } from "./Nodes";

export type Wire = Edge<{ grant: Grant; inset: number }>;

const MOST_SPARE = 12;

function shownOf(targets: Target[], grants: Grant[], layers: Layer[]) {
  const granted = new Set(grants.map((grant) => grant.target.id));
  const others = targets.filter(({ layer }) => layer !== "delegation" && layers.includes(layer));
  const spare = others
    .filter(({ id }) => !granted.has(id))
    .toSorted((a, b) => Number(b.layer === "outward") - Number(a.layer === "outward"));
  return [
    ...others.filter(({ id }) => granted.has(id)).map((target) => ({ target, spare: false })),
    ...spare.slice(0, MOST_SPARE).map((target) => ({ target, spare: true })),
  ];
}

/** The layers that are on, as nodes and edges, lit by what is running. */
export function useGraph({ targets, grants }: { targets: Target[]; grants: Grant[] }, layers: Layer[]) {
  const agents = useAgents();
  const { states, calls } = useActivity();

  const plan = useMemo(() => {
    const wired = grants.filter((grant) => layers.includes(grant.target.layer));
    const boxes = new Map<string, Box["data"]>();
    const remembers = layers.includes("memory");
    for (const { name, model, orchestrator } of agents)
      boxes.set(agentNode(name), {
        label: name,
        note: model,
        icon: orchestrator ? Crown : Bot,
        layer: "delegation",
        gives: true,
        takes: true,
        remembers,
      });
    const sources = agents.filter((agent) => agent.orchestrator).map((agent) => agentNode(agent.name));
    if (remembers || layers.includes("tools")) {
      boxes.set(EVERYONE, { label: "Every agent", note: "Grants to all", icon: Users, gives: true });
      sources.push(EVERYONE);
    }
    for (const { target, spare } of shownOf(targets, wired, layers))
      boxes.set(target.id, { ...target, takes: true, spare });
    const links = wired
      .map((grant) => ({ grant, source: grant.agent ? agentNode(grant.agent) : EVERYONE, target: grant.target.id }))
      .filter(({ source, target }) => boxes.has(source) && boxes.has(target));
    return { boxes, links, places: layOut([...boxes.keys()], links, sources) };
  }, [agents, targets, grants, layers]);

  return useMemo(() => {
    const inUse = ({ agent, target }: Grant) =>
      calls.some((call) => (agent ?? call.agent) === call.agent && target.usedBy?.(call));
    const nodes = [...plan.boxes].map(([id, data]): Box => {
      const state = data.layer === "delegation" ? states.get(data.label) : undefined;
      return {
        id,
        type: "box",
        ...NODE,
        position: plan.places.get(id)!,
        deletable: false,
        ariaLabel: data.label,
        data: state ? { ...data, state } : data,
      };
    });
    const edges = plan.links.map(({ grant, source, target }): Wire => {
      const { layer, label } = grant.target;
      const { inset } = plan.places.get(target)!;
      const color = `var(--${layer})`;
      return {
        id: `${source} ${target}`,
        source,
        target,
        type: inset ? "lane" : "default",
        data: { grant, inset },
        animated: inUse(grant),
        deletable: !!grant.revoke,
        label: grant.lapsed ? "lapsed" : undefined,
        className: grant.lapsed ? "lapsed" : undefined,
        ariaLabel: `${grant.agent ?? "Every agent"} ${LAYERS[layer].verb} ${label}`,
        style: { stroke: color },
        markerEnd: { type: MarkerType.ArrowClosed, color, width: 22, height: 22, markerUnits: "userSpaceOnUse" },
      };
    });
    return { nodes, edges };
  }, [plan, states, calls]);
}
