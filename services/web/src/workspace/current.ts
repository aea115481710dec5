import { createContext, use } from "react";
import { type Schemas, useGet } from "@/api";

export const CurrentWorkspace = createContext<Schemas["Workspace"] | null>(null);

const [WORK, OWN] = [2, 3];

export const rightsIn = ({ access = 0 }: Schemas["Workspace"]) => ({ mayWork: access >= WORK, mayOwn: access >= OWN });

/** The open workspace, with `path` ready for its routes and what the reader may do in it. */
export function useWorkspace() {
  const workspace = use(CurrentWorkspace)!;
  return { ...workspace, path: { workspace: workspace.id }, ...rightsIn(workspace) };
}

const NONE: Schemas["Agent"][] = [];

export function useAgents() {
  const { path } = useWorkspace();
  return useGet("/workspaces/{workspace}/agents", { path }).data?.items ?? NONE;
}

export const orchestratorOf = (agents: Schemas["Agent"][]) => agents.find((agent) => agent.orchestrator)?.name ?? "";
