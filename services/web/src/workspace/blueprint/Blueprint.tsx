import {
  Background,
  BackgroundVariant,
  type Connection,
  MiniMap,
  ReactFlow,
  ReactFlowProvider,
  useEdgesState,
  useNodesState,
  useReactFlow,
  type XYPosition,
} from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { Cable, Maximize, Plus, Scissors, WandSparkles, ZoomIn, ZoomOut } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useGet } from "@/api";
import { useAppearance } from "@/appearance/settings";
import { act, Button, IconButton, Loading, useParam } from "@/ui";
import { addAgent, inspect } from "../agents/commands";
import { askGrant } from "../agents/Access";
import { orchestratorOf, useAgents, useWorkspace } from "../current";
import { agentNode, EVERYONE, type Grants, type Layer, LAYERS, useGrants } from "../grants";
import "./blueprint.css";
import { useGraph, type Wire } from "./graph";
import { LaneEdge } from "./LaneEdge";
import { type Box, BoxView } from "./Nodes";

type Kept = { layers: Layer[]; moved: Record<string, Record<string, XYPosition>> };

/** The layers that are on and, for each workspace, the nodes that were placed by hand. */
const useKept = create(
  persist<Kept>(() => ({ layers: Object.keys(LAYERS) as Layer[], moved: {} }), { name: "cogward.blueprint" }),
);

const NODE_TYPES = { box: BoxView };
const EDGE_TYPES = { lane: LaneEdge };
const CROWDED = 30;

function Legend() {
  const { layers } = useKept();
  const toggle = (layer: Layer) =>
    useKept.setState({
      layers: layers.includes(layer) ? layers.filter((other) => other !== layer) : [...layers, layer],
    });
  return (
    <div className="plate legend" role="group" aria-label="Layers">
      {(Object.keys(LAYERS) as Layer[]).map((layer) => (
        <button
          key={layer}
          type="button"
          data-layer={layer}
          title={LAYERS[layer].meaning}
          aria-pressed={layers.includes(layer)}
          onClick={() => toggle(layer)}
        >
          <i />
          {LAYERS[layer].name}
        </button>
      ))}
      {layers.includes("memory") && (
        <small>
          <span className="dot" style={{ background: "var(--memory)" }} /> own memory
        </small>
      )}
      <small>
        <span className="dot" data-tone="accent" /> running
      </small>
      <small>
        <span className="dot" data-tone="warn" /> needs a person
      </small>
      <small>
        <i data-spare /> not granted
      </small>
    </div>
  );
}

/** How much of the canvas's right side lies under floating panels. */
function coveredPart(canvas: HTMLElement) {
  const { left, right } = canvas.getBoundingClientRect();
  const floats = [...document.querySelectorAll(".dv-resize-container")].filter(
    (float) => !float.contains(canvas) && float.checkVisibility({ visibilityProperty: true }),
  );
  const edges = floats.map((float) => float.getBoundingClientRect().left).filter((edge) => edge > (left + right) / 2);
  return right - Math.min(right, ...edges);
}

function Canvas({ access }: { access: Grants }) {
  const { id, mayWork } = useWorkspace();
  const agents = useAgents();
  const {
    layers,
    moved: { [id]: moved },
  } = useKept();
  const grid = useAppearance((settings) => settings.look === "instrument");
  const graph = useGraph(access, layers);
  const [nodes, setNodes, onNodesChange] = useNodesState<Box>([]);
  const [edges, setEdges, onEdgesChange] = useEdgesState<Wire>([]);
  const [inspected] = useParam("agent");
  const flow = useReactFlow();
  const canvas = useRef<HTMLDivElement>(null);
  const steered = useRef(false);

  useEffect(() => {
    setNodes((old) => {
      const known = new Map(old.map((node) => [node.id, node]));
      return graph.nodes.map((node) => {
        const was = known.get(node.id);
        return { ...was, ...node, position: was?.dragging ? was.position : (moved?.[node.id] ?? node.position) };
      });
    });
    setEdges((old) =>
      graph.edges.map((edge) => ({ ...edge, selected: old.some((was) => was.selected && was.id === edge.id) })),
    );
  }, [graph, moved, setNodes, setEdges]);

  function fit(only?: string) {
    const right = `${coveredPart(canvas.current!) + 32}px` as const;
    steered.current = !!only;
    const aim = only ? { nodes: [{ id: only }], maxZoom: 0.9 } : { maxZoom: 1.1 };
    void flow.fitView({ padding: { top: "64px", bottom: "64px", left: "32px", right }, ...aim });
  }

  function zoom(step: () => unknown) {
    steered.current = true;
    step();
  }

  // The view fits itself until someone pans or zooms it.
  const refit = useEffectEvent(() => steered.current || !canvas.current?.clientWidth || fit());
  const shape = nodes.map((node) => node.id).join() + edges.length;
  useEffect(() => {
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => refit()));
    sizes.observe(canvas.current!);
    return () => sizes.disconnect();
  }, [shape]);
  const reveal = useEffectEvent(() => inspected && nodes.length > CROWDED && fit(agentNode(inspected)));
  useEffect(() => void reveal(), [inspected]);

  const keep = (places: Record<string, XYPosition>) =>
    useKept.setState((kept) => ({ moved: { ...kept.moved, [id]: places } }));
  const targetOf = (node: string) => access.targets.find((target) => target.id === node);
  const agentOf = (node: string) => agents.find((agent) => agentNode(agent.name) === node)?.name;
  const allowed = ({ source, target }: Pick<Connection, "source" | "target">) =>
    source !== target && !!targetOf(target)?.grant && (source !== EVERYONE || !!targetOf(target)?.forAll);

  /** The agent, or all of them, that a dragged gear, server or document lies over and may be granted to. */
  function takerOf(node: Box) {
    const free = (source: string) => !edges.some((edge) => edge.source === source && edge.target === node.id);
    if (!mayWork || node.data.gives) return undefined;
    return (flow.getIntersectingNodes(node) as Box[]).find(
      ({ id: source, data }) => data.gives && free(source) && allowed({ source, target: node.id }),
    )?.id;
  }

  const mark = (taker?: string) =>
    setNodes((old) =>
      old.map((node) => {
        const className = node.id === taker ? "taker" : undefined;
        return node.className === className ? node : { ...node, className };
      }),
    );

  function dropped(node: Box, dragged: Box[]) {
    const taker = dragged.length === 1 ? takerOf(node) : undefined;
    mark();
    if (!taker) return keep({ ...moved, ...Object.fromEntries(dragged.map((each) => [each.id, each.position])) });
    keep({ ...moved }); // It goes back to where it was.
    void act(() => targetOf(node.id)!.grant!(agentOf(taker)), `Granted to ${agentOf(taker) ?? "every agent"}`);
  }

  const selected = edges.filter((edge) => edge.selected && edge.deletable);
  const revoke = () => act(() => Promise.all(selected.map((edge) => edge.data!.grant.revoke!())), "Revoked");

  function pressed(event: KeyboardEvent) {
    const agent = agentOf((event.target as HTMLElement).dataset.id ?? "");
    if (event.key === "Enter" && agent) inspect(agent);
    if ((event.key === "Delete" || event.key === "Backspace") && mayWork && selected.length) void revoke();
  }

  return (
    <div ref={canvas} className="canvas" onKeyDown={pressed}>
      <ReactFlow
        {...{ nodes, edges, onNodesChange, onEdgesChange }}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesConnectable={mayWork}
        isValidConnection={allowed}
        onConnect={({ source, target }) => act(() => targetOf(target)!.grant!(agentOf(source)))}
        onNodeDoubleClick={(_, node) => agentOf(node.id) && inspect(agentOf(node.id)!)}
        onNodeDrag={(_, node, dragged) => mark(dragged.length === 1 ? takerOf(node) : undefined)}
        onNodeDragStop={(_, node, dragged) => dropped(node, dragged)}
        onMoveEnd={(event) => (steered.current ||= !!event)}
        onEdgeClick={(event) => (event.currentTarget as SVGElement).focus()}
        deleteKeyCode={null}
        zoomOnDoubleClick={false}
        minZoom={0.08}
        attributionPosition="bottom-left"
      >
        {grid && <Background variant={BackgroundVariant.Dots} gap={20} color="var(--edge)" />}
        {nodes.length > CROWDED && <MiniMap pannable zoomable style={{ width: 130, height: 110 }} />}
      </ReactFlow>
      <Legend />
      <div className="plate tools" role="group" aria-label="Blueprint">
        {mayWork && (
          <Button tone="quiet" icon={Plus} onClick={() => addAgent(id, orchestratorOf(agents))}>
            Agent
          </Button>
        )}
        {mayWork && (
          <Button
            tone="quiet"
            icon={Cable}
            title="Or drag from the dot on an agent's right side, or drop a gear on an agent"
            onClick={() => askGrant(access, agents)}
          >
            Grant
          </Button>
        )}
        {mayWork && (
          <Button
            tone="quiet"
            icon={Scissors}
            title="Select an edge first. Delete does this too"
            disabled={!selected.length}
            onClick={revoke}
          >
            Revoke
          </Button>
        )}
        <IconButton
          icon={WandSparkles}
          label="Lay out automatically"
          onClick={() => {
            keep({});
            setTimeout(fit, 50);
          }}
        />
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => zoom(flow.zoomOut)} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => zoom(flow.zoomIn)} />
        <IconButton icon={Maximize} label="Fit to the view" onClick={() => fit()} />
      </div>
    </div>
  );
}

export default function Blueprint() {
  const access = useGrants();
  const wires = useGet("/workspaces/{workspace}/wires", { path: useWorkspace().path });
  return useAgents().length && !wires.isPending ? (
    <ReactFlowProvider>
      <Canvas access={access} />
    </ReactFlowProvider>
  ) : (
    <Loading />
  );
}
