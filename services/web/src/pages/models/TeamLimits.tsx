import { Pencil } from "lucide-react";
import { useState } from "react";
import { api, type Schemas, useGet, useWhole } from "@/api";
import { useMe } from "@/shell/session";
import { Badge, Check, FormDialog, IconButton, openDialog, Section, Table, type Values } from "@/ui";
import { namesOf } from "../parts/scope";

const useLimits = (team: string) => useGet("/teams/{team}/models", { path: { team } }).data;

function LimitForm({ team, limits }: { team: string; limits: Schemas["TeamModels"] }) {
  const models = new Set([...namesOf(useWhole("/models").items), ...(limits.models ?? [])]);
  const [listed, setListed] = useState(!!limits.models);
  const save = (values: Values) =>
    api.PUT("/teams/{team}/models", {
      params: { path: { team } },
      body: { local_only: values.flag("local"), models: listed ? values.all("models") : null },
    });
  return (
    <FormDialog title={`Models for ${team}`} submit="Save" onSubmit={save}>
      <Check
        label="Local models only"
        name="local"
        defaultChecked={limits.local_only}
        hint="Checked against the real address at each call."
      />
      <Check label="Only the models that I choose" checked={listed} onChange={(e) => setListed(e.target.checked)} />
      {listed && (
        <div className="card padded stack tight" role="group" aria-label="Models">
          {[...models].map((name) => (
            <Check key={name} label={name} name="models" value={name} defaultChecked={limits.models?.includes(name)} />
          ))}
        </div>
      )}
    </FormDialog>
  );
}

function Limits({ team }: { team: string }) {
  const limits = useLimits(team);
  if (!limits) return null;
  return (
    <>
      {limits.models ? limits.models.join(", ") || "No model" : <span className="muted">Any model</span>}{" "}
      {limits.local_only && <Badge tone="good">local only</Badge>}
    </>
  );
}

function Edit({ team }: { team: string }) {
  const limits = useLimits(team);
  return (
    limits && (
      <IconButton
        icon={Pencil}
        label={`Limit ${team}`}
        onClick={() => openDialog(<LimitForm team={team} limits={limits} />)}
      />
    )
  );
}

export function TeamLimits() {
  const me = useMe();
  const admin = me.role === "admin";
  const teams = useWhole("/teams").items.filter(({ name }) => admin || me.teams.includes(name));
  if (!teams.length) return null;
  return (
    <Section title="Team limits" lead="Someone in several teams is held to the limits of all.">
      <Table
        label="Team limits"
        rows={teams}
        empty={null}
        columns={[
          { title: "Team", cell: (team) => <strong>{team.name}</strong> },
          { title: "May use", kind: "wide", cell: (team) => <Limits team={team.name} /> },
          { title: "Actions", kind: "actions", cell: (team) => admin && <Edit team={team.name} /> },
        ]}
      />
    </Section>
  );
}
