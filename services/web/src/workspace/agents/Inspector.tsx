import { useState } from "react";
import { Loading, Select, Status, Tabs, useParam } from "@/ui";
import { useActivity } from "../activity";
import { useAgents } from "../current";
import { Access } from "./Access";
import "./agents.css";
import { Prompt } from "./Prompt";
import { Setup, Tools } from "./Setup";

const TABS = { prompt: "Prompt", setup: "Setup", tools: "Tools", access: "Access" };

export default function Inspector() {
  const agents = useAgents();
  const [name, setName] = useParam("agent");
  const [tab, setTab] = useState<keyof typeof TABS>("prompt");
  const { states } = useActivity();
  const agent = agents.find((other) => other.name === name) ?? agents.find((other) => other.orchestrator);
  if (!agent) return <Loading />;
  return (
    <>
      <div className="toolbar">
        <Select
          className="grow"
          aria-label="Agent"
          options={agents.map((other) => other.name)}
          value={agent.name}
          onChange={(event) => setName(event.target.value)}
        />
        <Status value={states.get(agent.name) ?? "idle"} />
      </div>
      <Tabs label="About this agent" value={tab} onChange={setTab} options={TABS} />
      <div key={agent.id} className="scroll stack">
        {tab === "prompt" && <Prompt agent={agent} onEdit={setTab} />}
        {tab === "setup" && <Setup agent={agent} />}
        {tab === "tools" && <Tools agent={agent} />}
        {tab === "access" && <Access agent={agent.name} />}
      </div>
    </>
  );
}
