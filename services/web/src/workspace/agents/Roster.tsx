import { Plus } from "lucide-react";
import { useState } from "react";
import { type Schemas, useGet } from "@/api";
import { count, IconButton, money, plural, tokensIn, useParam } from "@/ui";
import { TONES, useActivity } from "../activity";
import { orchestratorOf, useAgents, useWorkspace } from "../current";
import "./agents.css";
import { addAgent, inspect } from "./commands";

const SHORT = 8;

function Spent({ row }: { row?: Schemas["SpendRow"] }) {
  const tokens = `${count(row ? tokensIn(row) : 0)} tokens`;
  return (
    <span className="figure muted" title={`${tokens} this month`}>
      {row?.cost == null ? tokens : money(row.cost)}
    </span>
  );
}

export default function Roster() {
  const { id, mayWork } = useWorkspace();
  const agents = useAgents();
  const { states } = useActivity();
  const spend = useGet("/spend", { query: { workspace: id, by: ["agent"], limit: 1000 } }).data?.items;
  const [inspected] = useParam("agent");
  const [filter, setFilter] = useState("");
  return (
    <>
      <div className="toolbar">
        {agents.length > SHORT || filter ? (
          <input
            className="grow"
            type="search"
            aria-label="Find an agent"
            placeholder={`Find among ${agents.length}`}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        ) : (
          <small className="grow">{plural(agents.length, "agent")}</small>
        )}
        {mayWork && <IconButton icon={Plus} label="New agent" onClick={() => addAgent(id, orchestratorOf(agents))} />}
      </div>
      <div className="scroll">
        {agents
          .filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()))
          .map(({ id: agent, name, model }) => {
            const state = states.get(name) ?? "idle";
            return (
              <button
                key={name}
                type="button"
                className="member"
                aria-pressed={name === inspected}
                onClick={() => inspect(name)}
              >
                <span className="dot" data-tone={TONES[state]} />
                <strong className="clip">{name}</strong>
                <small data-tone={TONES[state]}>{state}</small>
                <code className="clip muted">{model}</code>
                <Spent row={spend?.find((row) => row.agent_id === agent)} />
              </button>
            );
          })}
      </div>
    </>
  );
}
