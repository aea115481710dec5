import { useState } from "react";
import { api, type Schemas } from "@/api";
import { Check, FormDialog, NameField, SelectField, TextField, type Values } from "@/ui";
import { ENDPOINTS, type Kind, KINDS } from "./kinds";

const KEYS = { none: "No key", typed: "Store a key", variable: "Read a variable of the runner" };

export function ProviderForm({ provider, found }: { provider?: Schemas["Provider"]; found?: Schemas["FoundServer"] }) {
  const [kind, setKind] = useState<Kind>((provider ?? found)?.kind ?? "ollama");
  const keyed = provider?.key_id || provider?.api_key_env;
  const [key, setKey] = useState(keyed ? "kept" : "none");
  function save(values: Values) {
    const body = {
      endpoint: values.optional("endpoint"),
      allow_remote: values.flag("remote"),
      proxy: values.optional("proxy") ?? null,
      timeout: values.number("timeout") ?? null,
      retries: values.number("retries"),
      api_key: key === "none" ? null : values.optional("key"),
      api_key_env: values.optional("variable"),
    };
    return provider
      ? api.PATCH("/providers/{provider}", { params: { path: { provider: provider.name } }, body })
      : api.POST("/providers", { body: { ...body, kind, name: values.text("name") } });
  }
  return (
    <FormDialog title={provider ? `Edit ${provider.name}` : "Add a provider"} submit="Save" onSubmit={save}>
      {!provider && (
        <div className="fields">
          <NameField />
          <SelectField label="Kind" options={KINDS} value={kind} onChange={(e) => setKind(e.target.value as Kind)} />
        </div>
      )}
      <TextField
        label="Endpoint"
        name="endpoint"
        placeholder={ENDPOINTS[kind]}
        defaultValue={(provider ?? found)?.endpoint}
      />
      <SelectField
        label="Key"
        options={keyed ? { kept: "Keep the present key", ...KEYS } : KEYS}
        value={key}
        onChange={(e) => setKey(e.target.value)}
        hint={key === "kept" && "A new endpoint or proxy needs the key again."}
      />
      {key === "typed" && <TextField label="API key" name="key" type="password" autoComplete="new-password" required />}
      {key === "variable" && (
        <TextField label="Variable" name="variable" required defaultValue={provider?.api_key_env ?? ""} />
      )}
      <Check
        label="Allow a remote host"
        name="remote"
        defaultChecked={provider?.allow_remote}
        hint="Prompts, and the files in them, may then leave your network."
      />
      <div className="fields">
        <TextField label="Proxy" name="proxy" placeholder="None" defaultValue={provider?.proxy ?? ""} />
        <TextField
          label="Timeout in seconds"
          name="timeout"
          type="number"
          step="any"
          placeholder="300"
          defaultValue={provider?.timeout ?? ""}
        />
        <TextField label="Retries" name="retries" type="number" min={0} defaultValue={provider?.retries ?? 3} />
      </div>
    </FormDialog>
  );
}
