import { useId, useState } from "react";
import { api, type Schemas, useGet, useWhole } from "@/api";
import { FormDialog, SelectField, TextField, type Values } from "@/ui";
import { namesOf } from "../parts/scope";

const PRICES = { input: "Input", output: "Output", cached: "Cached input", cache_write: "Cache write" } as const;

function pricesIn(values: Values) {
  const [input, output, cached, cache_write] = Object.keys(PRICES).map(values.number);
  if ([input, output, cached, cache_write].every((price) => price === undefined)) return null;
  if (input === undefined || output === undefined)
    throw new Error("give a price for both input and output, or no prices");
  return { input, output, cached, cache_write };
}

export function ModelForm({ model, provider: given }: { model?: Schemas["ListedModel"]; provider?: string }) {
  const providers = namesOf(useWhole("/providers").items);
  const [chosen, choose] = useState(model?.provider ?? given);
  const provider = chosen ?? providers[0] ?? "";
  const [asking, setAsking] = useState(false);
  const offers = useGet(
    "/providers/{provider}/models",
    { path: { provider } },
    { enabled: asking && !!provider, staleTime: 60_000 },
  );
  const offered = useId();
  function save(values: Values) {
    const [window, max_output] = ["window", "max_output"].map((name) => values.number(name) ?? null);
    const body = { provider, model: values.text("model"), window, max_output, prices: pricesIn(values) };
    return model
      ? api.PATCH("/models/{model}", { params: { path: { model: model.name } }, body })
      : api.POST("/models", { body: { ...body, name: values.optional("name") } });
  }
  return (
    <FormDialog title={model ? `Edit ${model.name}` : "Add a model"} submit="Save" onSubmit={save}>
      <SelectField
        label="Provider"
        required
        options={providers}
        value={provider}
        onChange={(e) => choose(e.target.value)}
        hint={!provider && "Add a provider first."}
      />
      <TextField
        label="Model"
        name="model"
        required
        list={offered}
        defaultValue={model?.model}
        onFocus={() => setAsking(true)}
        hint={
          offers.error
            ? `Its models could not be listed: ${offers.error.message}`
            : "What the provider calls it. Its models are offered as you type."
        }
      />
      <datalist id={offered}>
        {offers.data?.items.map((offer) => (
          <option
            key={offer.model}
            value={offer.model}
            label={offer.remote ? "remote" : offer.tools === false ? "cannot call tools" : undefined}
          />
        ))}
      </datalist>
      {!model && <TextField label="Name" name="name" hint="What agents call it, if not the same." />}
      <div className="fields">
        <TextField
          label="Window, in tokens"
          name="window"
          type="number"
          min={1}
          placeholder="Default"
          defaultValue={model?.window ?? ""}
        />
        <TextField
          label="Longest reply"
          name="max_output"
          type="number"
          min={1}
          placeholder="Default"
          defaultValue={model?.max_output ?? ""}
        />
      </div>
      <fieldset className="stack tight">
        <legend className="label">Prices for a million tokens</legend>
        <div className="columns prices">
          {Object.entries(PRICES).map(([name, label]) => (
            <TextField
              key={name}
              label={label}
              name={name}
              type="number"
              min={0}
              step="any"
              defaultValue={model?.prices?.[name as keyof typeof PRICES] ?? ""}
            />
          ))}
        </div>
        <small>A budget in money needs prices. Give a free model 0.</small>
      </fieldset>
    </FormDialog>
  );
}
