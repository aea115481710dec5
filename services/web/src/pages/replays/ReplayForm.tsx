import { useState } from "react";
import { api, dataOf, useWhole } from "@/api";
import { Check, FormDialog, navigate, SelectField, TextArea, TextField, type Values } from "@/ui";
import { namesOf, optionsOf, within } from "../parts/scope";

/** For one `run`, or for the workspace's latest. */
export default function ReplayForm({ workspace, run }: { workspace: string; run?: string }) {
  const agents = useWhole("/workspaces/{workspace}/agents", within(workspace)).items;
  const models = useWhole("/models").items;
  const [chosen, choose] = useState<string>();
  const [rewriting, setRewriting] = useState(false);
  const agent = agents.find((one) => (chosen ? one.name === chosen : one.orchestrator));
  async function start(values: Values) {
    const body = {
      runs: run ? [run] : [],
      last: values.number("last"),
      agent: agent?.name,
      model: values.optional("model"),
      role: values.optional("role"),
    };
    const { id } = await dataOf(api.POST("/workspaces/{workspace}/replays", { params: within(workspace), body }));
    navigate(`/replays/${workspace}/${id}`);
  }
  return (
    <FormDialog title={run ? "Replay this run" : "New replay"} submit="Replay" onSubmit={start}>
      <div className="fields">
        <SelectField
          label="Agent"
          options={namesOf(agents)}
          value={agent?.name ?? ""}
          onChange={(e) => choose(e.target.value)}
        />
        {!run && (
          <TextField
            label="How many of its last runs"
            name="last"
            type="number"
            min={1}
            max={200}
            required
            defaultValue={10}
          />
        )}
      </div>
      <SelectField
        label="Model"
        name="model"
        options={optionsOf(models, "The one that it had")}
        hint="Model calls are real, and count against budgets. No tool runs."
      />
      <Check label="Try another role text" checked={rewriting} onChange={(e) => setRewriting(e.target.checked)} />
      {rewriting && <TextArea key={agent?.id} label="Role" name="role" rows={8} required defaultValue={agent?.role} />}
    </FormDialog>
  );
}
