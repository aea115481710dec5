import dagre from "@dagrejs/dagre";

export const NODE = { width: 184, height: 56 };
export const GAP = { x: 40, y: 22 };

type Link = { source: string; target: string };

/** `inset` is how far into a block of siblings the node lies. */
export type Spot = { x: number; y: number; inset: number };

const MOST_IN_A_COLUMN = 8;

const isAgent = (id: string) => id.startsWith("agent:");
const columnsFor = (size: number) => Math.ceil(Math.sqrt(size / 1.5));

/** Many agents that hang from one parent and lead nowhere are packed into a block, named after its first. */
function blocksOf(ids: string[], links: Link[]) {
  const givers = new Set(links.map((link) => link.source));
  const incoming = Map.groupBy(links, (link) => link.target);
  const leaves = ids.filter((id) => isAgent(id) && !givers.has(id) && incoming.get(id)?.length === 1);
  const families = [...Map.groupBy(leaves, (id) => incoming.get(id)![0]!.source).values()];
  const packed = families.filter((family) => family.length > MOST_IN_A_COLUMN);
  const inside = new Set(packed.flat());
  return new Map(
    [...packed, ...ids.filter((id) => !inside.has(id)).map((id) => [id])].map((block) => [block[0]!, block]),
  );
}

/**
 * Left to right, from `sources`. What nothing leads to is placed as if the first of them did, so that it
 * waits where a wire to it would be short: an agent in the next column, and anything else in the one after.
 */
export function layOut(ids: string[], wires: Link[], sources: string[]) {
  const reached = new Set([...sources, ...wires.map((link) => link.target)]);
  const links = [...wires, ...ids.filter((id) => !reached.has(id)).map((target) => ({ source: sources[0]!, target }))];
  const workers = ids.some((id) => isAgent(id) && !sources.includes(id));
  const blocks = blocksOf(ids, links);
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: GAP.y, ranksep: 76, edgesep: 12, ranker: "tight-tree" });
  for (const [id, { length }] of blocks) {
    const columns = columnsFor(length);
    const margin = length > 1 ? GAP.y : -GAP.y;
    graph.setNode(id, {
      width: columns * (NODE.width + GAP.x) - GAP.x,
      height: Math.ceil(length / columns) * (NODE.height + GAP.y) + margin,
    });
  }
  // Dagre stacks what it gets last on top.
  for (const { source, target } of links.toReversed())
    if (blocks.has(target))
      graph.setEdge(source, target, { minlen: workers && sources.includes(source) && !isAgent(target) ? 2 : 1 });
  dagre.layout(graph);

  const spots = new Map<string, Spot>();
  for (const [first, block] of blocks) {
    const { x, y, width, height } = graph.node(first);
    const columns = columnsFor(block.length);
    const top = y - height / 2 + (block.length > 1 ? GAP.y : 0);
    block.forEach((id, n) => {
      const inset = (n % columns) * (NODE.width + GAP.x);
      spots.set(id, { x: x - width / 2 + inset, y: top + Math.floor(n / columns) * (NODE.height + GAP.y), inset });
    });
  }
  return spots;
}
