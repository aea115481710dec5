import { useId } from "react";
import { api, dataOf, type Schemas } from "@/api";
import { Check, Code, FormDialog, NameField, SelectField, TextArea, TextField, type Values } from "@/ui";
import { showOnce } from "../parts/figures";
import { objectIn } from "../parts/inputs";

type Trigger = Schemas["Trigger"];

const COMMON = {
  "0 * * * *": "Every hour",
  "0 9 * * *": "Every day at 9:00",
  "0 9 * * 1-5": "Weekdays at 9:00",
  "0 9 * * 1": "Mondays at 9:00",
  "0 9 1 * *": "The first of each month",
};

export function showSecrets({ name, url, key, callback, callback_secret }: Schemas["KeyedTrigger"]) {
  if (!key)
    return callback && showOnce(`The callback secret of ${name}`, callback_secret, "Each callback is signed with it.");
  const address = new URL(url!, location.origin).href;
  const example = `curl ${address} \\\n  -H "Authorization: Bearer $KEY" \\\n  -H "Content-Type: application/json" \\\n  -d '{}'`;
  showOnce(
    `The key of ${name}`,
    key,
    "Whoever holds it can start this run.",
    <>
      <Code language="sh" code={example} />
      {callback && (
        <div className="stack tight secret">
          <p>Each callback is signed with this secret, which is also shown only once.</p>
          <Code code={callback_secret} />
        </div>
      )}
    </>,
  );
}

function Schedule({ trigger }: { trigger?: Trigger }) {
  const common = useId();
  const zone = trigger?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <>
      <div className="fields">
        <TextField
          label="Cron"
          name="cron"
          required
          className="mono"
          list={common}
          placeholder="0 9 * * 1-5"
          defaultValue={trigger?.cron ?? ""}
          hint="Minute, hour, day, month, weekday"
        />
        <SelectField
          label="Time zone"
          name="timezone"
          defaultValue={zone}
          options={[...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])]}
        />
      </div>
      <datalist id={common}>
        {Object.entries(COMMON).map(([cron, label]) => (
          <option key={cron} value={cron} label={label} />
        ))}
      </datalist>
      <Check
        label="Catch up"
        name="catch_up"
        defaultChecked={trigger?.catch_up ?? true}
        hint="After a downtime, fire once for all that was missed."
      />
    </>
  );
}

function Hook({ trigger }: { trigger?: Trigger }) {
  const schema = trigger?.input_schema ? JSON.stringify(trigger.input_schema, null, 2) : "";
  return (
    <>
      <TextArea
        label="JSON Schema of the body"
        name="schema"
        rows={3}
        className="mono"
        spellCheck={false}
        placeholder="Any body"
        defaultValue={schema}
      />
      <TextField
        label="Calls in a minute, at most"
        name="per_minute"
        type="number"
        min={1}
        required
        defaultValue={trigger?.per_minute ?? 60}
      />
      <Check
        label="Give callers the answer"
        name="answers"
        defaultChecked={trigger?.answers}
        hint="Whoever holds the key may then read what the run says."
      />
    </>
  );
}

function termsIn(values: Values, kind: Trigger["kind"]) {
  const terms = {
    message: values.text("message"),
    thread: values.optional("thread") ?? null,
    callback: values.optional("callback") ?? null,
  };
  if (kind === "schedule")
    return {
      ...terms,
      cron: values.text("cron"),
      timezone: values.text("timezone"),
      catch_up: values.flag("catch_up"),
    };
  const input_schema = values.text("schema") ? objectIn(values.raw("schema"), "The schema") : null;
  return { ...terms, input_schema, per_minute: values.number("per_minute"), answers: values.flag("answers") };
}

export function TriggerForm({
  workspace,
  kind,
  trigger,
}: {
  workspace: string;
  kind: Trigger["kind"];
  trigger?: Trigger;
}) {
  async function save(values: Values) {
    const body = termsIn(values, kind);
    if (trigger)
      return api.PATCH("/workspaces/{workspace}/triggers/{trigger}", {
        params: { path: { workspace, trigger: trigger.name } },
        body,
      });
    showSecrets(
      await dataOf(
        api.POST("/workspaces/{workspace}/triggers", {
          params: { path: { workspace } },
          body: { ...body, name: values.text("name") },
        }),
      ),
    );
  }
  const hint = kind === "webhook" ? "The request’s body follows it, as untrusted text." : undefined;
  return (
    <FormDialog title={trigger ? `Edit ${trigger.name}` : `New ${kind}`} submit="Save" onSubmit={save}>
      {!trigger && <NameField />}
      <TextArea
        label="Message to the orchestrator"
        name="message"
        rows={3}
        required
        defaultValue={trigger?.message}
        hint={hint}
      />
      {kind === "schedule" ? <Schedule trigger={trigger} /> : <Hook trigger={trigger} />}
      <div className="fields">
        <TextField
          label="Thread"
          name="thread"
          placeholder="A new one each time"
          defaultValue={trigger?.thread ?? ""}
        />
        <TextField
          label="Callback URL"
          name="callback"
          type="url"
          placeholder="None"
          defaultValue={trigger?.callback ?? ""}
          hint={
            trigger && !trigger.callback
              ? "To see what signs it, then replace the secrets"
              : "On a host that the operator allows"
          }
        />
      </div>
    </FormDialog>
  );
}
