import { BaseEdge, type EdgeProps } from "@xyflow/react";
import type { Wire } from "./graph";
import { GAP, NODE } from "./layout";

/** A wire into a block of siblings. It runs in the lane above its target's row, so that it passes behind none. */
export function LaneEdge({ sourceX, sourceY, targetX, targetY, data, style, markerEnd }: EdgeProps<Wire>) {
  const lane = targetY - (NODE.height + GAP.y) / 2;
  const entry = targetX - data!.inset;
  const middle = (sourceX + entry) / 2;
  const turn = targetX - GAP.x / 2;
  const path = `M${sourceX},${sourceY} C${middle},${sourceY} ${middle},${lane} ${entry},${lane} H${turn - 8} q8,0 8,8 V${targetY - 8} q0,8 8,8 H${targetX}`;
  return <BaseEdge path={path} style={style} markerEnd={markerEnd} />;
}
