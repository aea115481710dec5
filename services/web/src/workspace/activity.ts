import { useMemo } from "react";
import type { Schemas } from "@/api";
import { type Call, treeOf, type Turn } from "@/runs/tree";
import { orchestratorOf, useAgents } from "./current";
import { useNewsOf } from "./news";

export type AgentState = "idle" | "thinking" | "working" | "delegating" | "waiting";

export type Activity = {
  /** By the agent's name. */
  states: Map<string, AgentState>;
  /** The open calls. `target` is the agent delegated to, or else the tool. */
  calls: { agent: string; target: string; delegation: boolean }[];
};

function stateOf(open: Call[]): AgentState {
  if (open.some((call) => call.waitingOn)) return "waiting";
  if (open.some((call) => !call.child)) return "working";
  return open.length ? "delegating" : "thinking";
}

function activityIn(trees: Schemas["Entry"][][], orchestrator: string): Activity {
  const activity: Activity = { states: new Map(), calls: [] };
  function visit(turn: Turn, agent: string) {
    const open = turn.steps.filter((step): step is Call => "request" in step && !step.result);
    activity.states.set(agent, stateOf(open));
    for (const { child, request } of open) {
      activity.calls.push({ agent, target: child?.agent ?? request.tool!, delegation: !!child });
      if (child) visit(child, child.agent);
    }
  }
  for (const tree of trees.map(treeOf))
    if (tree.input?.agent_id && tree.status !== "queued") visit(tree.root, orchestrator);
  return activity;
}

/** What each agent of the open workspace is doing now. */
export function useActivity() {
  const trees = useNewsOf((news) => news.trees);
  const orchestrator = orchestratorOf(useAgents());
  return useMemo(() => activityIn(Object.values(trees), orchestrator), [trees, orchestrator]);
}

export const TONES = {
  idle: undefined,
  thinking: "accent",
  working: "accent",
  delegating: "accent",
  waiting: "warn",
} as const;
