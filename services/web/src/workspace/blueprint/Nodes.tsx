import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import type { LucideIcon } from "lucide-react";
import { memo } from "react";
import { type AgentState, TONES } from "../activity";
import type { Layer } from "../grants";

export type Box = Node<{
  label: string;
  note: string;
  icon: LucideIcon;
  layer?: Layer;
  state?: AgentState;
  gives?: boolean;
  takes?: boolean;
  /** Nothing has been granted it. */
  spare?: boolean;
  /** It reads a memory branch of its own. */
  remembers?: boolean;
}>;

export const BoxView = memo(function BoxView({ data, isConnectable }: NodeProps<Box>) {
  const { label, note, icon: Icon, layer, state = "idle", gives, takes, spare, remembers } = data;
  return (
    <div className="box" data-layer={layer} data-state={state} data-spare={spare || undefined}>
      <Icon />
      <div className="grow">
        <strong className="clip" title={label}>
          {label}
        </strong>
        <small className="clip" data-tone={TONES[state]}>
          {state === "idle" ? note : state}
        </small>
      </div>
      {remembers && <span className="branch" data-layer="memory" title="It also reads a memory branch of its own" />}
      {takes && (
        <Handle type="target" position={Position.Left} isConnectable={isConnectable} isConnectableStart={false} />
      )}
      {gives && <Handle type="source" position={Position.Right} isConnectable={isConnectable} title="Drag to grant" />}
    </div>
  );
});
