/** Everything that an agent can be given, in one shape, for the blueprint and the inspector. */
import { BookOpen, Bot, Brain, Cog, FileText, Globe, type LucideIcon, Plug } from "lucide-react";
import { useMemo } from "react";
import { api, type Schemas, useGet, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import type { Activity } from "./activity";
import { useAgents, useWorkspace } from "./current";

export const LAYERS = {
  delegation: {
    name: "Delegation",
    verb: "may delegate to",
    meaning: "Who may hand work to whom",
  },
  tools: {
    name: "Tools",
    verb: "may call",
    meaning: "The gears and MCP servers that each agent may call",
  },
  memory: {
    name: "Memory",
    verb: "reads",
    meaning: "The branches and documents that each agent reads",
  },
  outward: { name: "Outward", verb: "may search", meaning: "Who may search the web" },
};

export type Layer = keyof typeof LAYERS;

export type Target = {
  id: string;
  layer: Layer;
  label: string;
  note: string;
  icon: LucideIcon;
  /** With no agent, it is granted to all of them, which only a target with `forAll` allows. */
  grant?: (agent?: string) => Promise<unknown>;
  forAll?: boolean;
  usedBy?: (call: Activity["calls"][number]) => boolean;
};

/** With no `agent`, it is every agent's. */
export type Grant = { agent?: string | null; target: Target; lapsed?: boolean; revoke?: () => Promise<unknown> };

export type Grants = { targets: Target[]; grants: Grant[] };

export const EVERYONE = "everyone";
export const agentNode = (name: string) => `agent:${name}`;

/** What is on offer, and whatever else the grants name. */
function joined(offered: Target[], grants: Grant[]): Grants {
  return {
    grants,
    targets: [
      ...new Map([...grants.map((grant) => grant.target), ...offered].map((target) => [target.id, target])).values(),
    ],
  };
}

function useWires() {
  const { id: workspace, path } = useWorkspace();
  const agents = useAgents();
  const wires = useGet("/workspaces/{workspace}/wires", { path }).data?.items;
  return useMemo(() => {
    const targetOf = (name: string): Target => ({
      id: agentNode(name),
      layer: "delegation",
      label: name,
      note: "",
      icon: Bot,
      grant: (source) =>
        api.POST("/workspaces/{workspace}/wires", {
          params: { path: { workspace } },
          body: { source: source!, target: name },
        }),
      usedBy: (call) => call.delegation && call.target === name,
    });
    const grantOf = (wire: Schemas["Wire"]): Grant => ({
      agent: wire.source,
      target: targetOf(wire.target),
      revoke: () =>
        api.DELETE("/workspaces/{workspace}/wires/{source}/{target}", { params: { path: { workspace, ...wire } } }),
    });
    return joined(
      agents.map(({ name }) => targetOf(name)),
      wires?.map(grantOf) ?? [],
    );
  }, [workspace, agents, wires]);
}

function useGears() {
  const { id: workspace, path } = useWorkspace();
  const gears = useList("/gears", { query: { status: "approved", limit: 500 } }).items;
  const granted = useGet("/workspaces/{workspace}/gears", { path }).data?.items;
  return useMemo(() => {
    const targetOf = (gear: string, status: string): Target => ({
      id: `gear:${gear}`,
      layer: "tools",
      label: gear,
      note: status === "approved" ? "Gear" : `Gear, ${status}`,
      icon: Cog,
      forAll: true,
      grant: (agent) =>
        api.POST("/workspaces/{workspace}/gears", { params: { path: { workspace } }, body: { gear, agent } }),
      usedBy: (call) => call.target === `gear_${gear}`,
    });
    const grantOf = ({ gear, agent, status }: Schemas["GrantedGear"]): Grant => ({
      agent,
      target: targetOf(gear, status),
      revoke: () =>
        api.DELETE("/workspaces/{workspace}/gears/{gear}", { params: { path: { workspace, gear }, query: { agent } } }),
    });
    return joined(
      gears.map(({ name, status }) => targetOf(name, status)),
      granted?.map(grantOf) ?? [],
    );
  }, [workspace, gears, granted]);
}

/** A server acts with the operator's credentials, so only an admin grants one. */
function useServers() {
  const { id: workspace, path, mayOwn } = useWorkspace();
  const admin = useAdmin();
  const servers = useGet("/mcp/servers").data?.items;
  const granted = useGet("/workspaces/{workspace}/mcp", { path }).data?.items;
  return useMemo(() => {
    const targetOf = (server: string): Target => ({
      id: `mcp:${server}`,
      layer: "tools",
      label: server,
      note: "MCP server",
      icon: Plug,
      forAll: true,
      grant: admin
        ? (agent) =>
            api.POST("/workspaces/{workspace}/mcp", { params: { path: { workspace } }, body: { server, agent } })
        : undefined,
      usedBy: (call) =>
        !!servers?.find(({ name }) => name === server)?.tools?.some(({ alias }) => alias === call.target),
    });
    const grantOf = ({ server, agent }: Schemas["McpGrant"]): Grant => ({
      agent,
      target: targetOf(server),
      revoke: mayOwn
        ? () =>
            api.DELETE("/workspaces/{workspace}/mcp/{name}", {
              params: { path: { workspace, name: server }, query: { agent } },
            })
        : undefined,
    });
    return joined(servers?.map(({ name }) => targetOf(name)) ?? [], granted?.map(grantOf) ?? []);
  }, [workspace, admin, mayOwn, servers, granted]);
}

const SHARED: Target = {
  id: "shared",
  layer: "memory",
  label: "Shared memory",
  note: "Memory branch",
  icon: Brain,
};
const LIBRARY = "instructions/";

function useMemory() {
  const { id: workspace, path } = useWorkspace();
  const instructions = useGet("/instructions").data?.items;
  const bindings = useGet("/workspaces/{workspace}/bindings", { path }).data?.items;
  return useMemo(() => {
    const params = { path: { workspace } };
    const targetOf = (document: string): Target => ({
      id: `document:${document}`,
      layer: "memory",
      label: document.split("/").at(-1)!,
      ...(document.startsWith(LIBRARY) ? { note: "Instruction", icon: BookOpen } : { note: document, icon: FileText }),
      forAll: true,
      grant: (agent) => api.POST("/workspaces/{workspace}/bindings", { params, body: { path: document, agent } }),
    });
    const grantOf = ({ path: document, agent }: Schemas["ContextBinding"]): Grant => ({
      agent,
      target: targetOf(document),
      revoke: () =>
        api.DELETE("/workspaces/{workspace}/bindings", {
          params: { ...params, query: { path: document, agent: agent ?? undefined } },
        }),
    });
    return joined(instructions?.map(({ name }) => targetOf(LIBRARY + name)) ?? [], [
      { target: SHARED },
      ...(bindings?.map(grantOf) ?? []),
    ]);
  }, [workspace, instructions, bindings]);
}

function useWeb() {
  const { id: workspace, path } = useWorkspace();
  const on = useGet("/web").data?.on;
  const states = useGet("/workspaces/{workspace}/web/grants", { path }).data?.items;
  return useMemo(() => {
    const params = (agent: string) => ({ path: { workspace, agent } });
    const target: Target = {
      id: "internet",
      layer: "outward",
      label: "Internet",
      note: on ? "Web search" : "Switched off",
      icon: Globe,
      // The fingerprint ties the grant to the agent as it is on screen.
      grant: (agent) =>
        api.PUT("/workspaces/{workspace}/web/grants/{agent}", {
          params: params(agent!),
          body: { fingerprint: states?.find((state) => state.agent === agent)?.fingerprint },
        }),
      usedBy: (call) => call.target === "web_search",
    };
    const grants = (states ?? [])
      .filter(({ state }) => state !== "none")
      .map(({ agent, state }): Grant => ({
        agent,
        target,
        lapsed: state === "void",
        revoke: () => api.DELETE("/workspaces/{workspace}/web/grants/{agent}", { params: params(agent) }),
      }));
    return joined([target], grants);
  }, [workspace, on, states]);
}

export function useGrants(): Grants {
  const [wires, gears, servers, memory, web] = [useWires(), useGears(), useServers(), useMemory(), useWeb()];
  return useMemo(() => {
    const parts = [wires, gears, servers, memory, web];
    return { targets: parts.flatMap((part) => part.targets), grants: parts.flatMap((part) => part.grants) };
  }, [wires, gears, servers, memory, web]);
}
