import { Check, Minus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api";
import { Facts, Form, SelectField, sentence, Status, TextArea, TextField, type Values } from "@/ui";
import { objectIn } from "../parts/inputs";
import { explain, type Scope } from "./calls";

export type Trying = { scope: Scope; draft?: Schemas["PolicyDraft"] };

const TAINTS = { none: "None", run: "In this run", history: "Earlier in the thread" };

/** An answer is shown only for the draft that gave it. */
export function useAnswer<T>(draft: Trying["draft"]) {
  const [given, give] = useState<{ text?: string; answer: T }>();
  return [
    given?.text === draft?.text ? given?.answer : undefined,
    (answer: T) => give({ text: draft?.text, answer }),
  ] as const;
}

function Explanation({ of }: { of: Schemas["Explanation"] }) {
  return (
    <div className="stack" role="status" aria-label="Decision">
      <Facts
        of={{
          Decision: <Status value={of.action} />,
          Rule: <code>{of.rule}</code>,
          Reason: sentence(of.reason),
          Detail: of.detail,
          Risk: of.risk && <Status value={of.risk} />,
          Approvers: of.approvers?.join(" and "),
          Effects: of.effects?.join(", ").replaceAll("_", " "),
        }}
      />
      {of.tried?.map((rule, n) => (
        <div key={n} className="tried">
          {rule.matched ? (
            <Check data-tone="good" aria-label="Matches" />
          ) : (
            <Minus className="muted" aria-label="Does not match" />
          )}
          <div>
            <code>{rule.rule}</code>
            <small>{sentence(rule.why)}</small>
          </div>
          <span className="figure muted">
            {rule.scope}, line {rule.line}
          </span>
        </div>
      ))}
    </div>
  );
}

export function Explain({ scope, draft }: Trying) {
  const [answer, setAnswer] = useAnswer<Schemas["Explanation"]>(draft);
  const ask = async (values: Values) =>
    setAnswer(
      await explain(scope, {
        tool: values.text("tool"),
        arguments: objectIn(values.raw("arguments"), "The arguments"),
        server: values.optional("server"),
        agent: values.optional("agent"),
        taint: values.text("taint") as keyof typeof TAINTS,
        draft,
      }),
    );
  return (
    <div className="stack">
      <p className="muted">How would {draft ? "your draft" : "this policy"} decide a call, and why?</p>
      <Form submit="Explain this call" onSubmit={ask}>
        <div className="fields">
          <TextField label="Tool" name="tool" required className="mono" defaultValue="write_file" />
          <TextField label="MCP server" name="server" placeholder="None" />
        </div>
        <TextArea
          label="Arguments"
          name="arguments"
          rows={2}
          className="mono"
          spellCheck={false}
          defaultValue='{"path": "docs/a.md", "content": ""}'
        />
        <div className="fields">
          <SelectField label="Untrusted text" name="taint" options={TAINTS} />
          {scope && <TextField label="Agent" name="agent" placeholder="The orchestrator" />}
        </div>
      </Form>
      {answer && <Explanation of={answer} />}
    </div>
  );
}
