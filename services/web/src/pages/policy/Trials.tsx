import { useQuery } from "@tanstack/react-query";
import { Check, Lightbulb, Plus, X } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas } from "@/api";
import { Button, Code, Empty, Form, Loaded, Notice, plural, SelectField, Status, TextArea, textOf } from "@/ui";
import type { Draft } from "../parts/drafts";
import { PickFiles } from "../parts/inputs";
import { test } from "./calls";
import { type Trying, useAnswer } from "./Explain";

const EXAMPLE = `cases:
  - tool: read_file
    arguments: {path: README.md}
    expect: ALLOW
  - tool: execute_command
    arguments: {command: rm -rf build}
    expect: PROMPT
`;

export function Cases({ scope, draft }: Trying) {
  const [cases, setCases] = useState(EXAMPLE);
  const [results, setResults] = useAnswer<Schemas["CaseResults"]>(draft);
  const open = <PickFiles label="Open a file" onPick={async ([file]) => setCases(await textOf(file!))} />;
  return (
    <div className="stack">
      <Form
        submit="Run the cases"
        actions={open}
        onSubmit={async () => setResults(await test(scope, { cases, draft }))}
      >
        <TextArea
          label="Cases"
          rows={9}
          className="mono"
          spellCheck={false}
          value={cases}
          onChange={(e) => setCases(e.target.value)}
          hint="The file that cogward policy test takes in CI."
        />
      </Form>
      {results && (
        <Notice tone={results.failed ? "bad" : "good"}>
          {results.items.length - results.failed} of {plural(results.items.length, "case")} passed.
        </Notice>
      )}
      {results?.items.map((result, n) => (
        <div key={n} className="tried">
          {result.passed ? <Check data-tone="good" aria-label="Passed" /> : <X data-tone="bad" aria-label="Failed" />}
          <div>
            {result.name}
            <small>
              Line {result.line}, by {result.rule}
              {!result.passed && `; expected ${result.expected}`}
            </small>
          </div>
          <Status value={result.action} />
        </div>
      ))}
    </div>
  );
}

/** Offered where the rule that asked starts with its name, so that its place in the text is certain. */
function AddToDraft({ rule, draft }: { rule: Schemas["SuggestedRule"]; draft: Draft }) {
  const lines = draft.text.split("\n");
  const added = rule.text.trimEnd().split("\n");
  const find = (wanted?: string) => lines.findIndex((line) => line.trim() === wanted);
  const at = find(`- name: ${rule.before}`);
  if (at < 0 || find(added[0]) >= 0) return null;
  const indent = lines[at]!.split("-")[0];
  const text = [...lines.slice(0, at), ...added.map((line) => indent + line), "", ...lines.slice(at)].join("\n");
  return (
    <Button icon={Plus} onClick={() => draft.edit(text)}>
      Add to my draft
    </Button>
  );
}

export function Suggestions({ draft }: { draft: Draft }) {
  const [body, setBody] = useState({ at_least: 3, days: 30 });
  const query = useQuery({ queryKey: ["suggest", body], queryFn: () => dataOf(api.POST("/policy/suggest", { body })) });
  const choice = (name: keyof typeof body) => ({
    value: body[name],
    onChange: (event: { target: { value: string } }) => setBody({ ...body, [name]: Number(event.target.value) }),
  });
  return (
    <div className="stack">
      <p className="muted">Narrow rules for what people keep approving. None is applied until you save it.</p>
      <div className="fields">
        <SelectField
          label="Approved at least"
          options={{ 2: "2 times", 3: "3 times", 10: "10 times" }}
          {...choice("at_least")}
        />
        <SelectField label="In the last" options={{ 7: "7 days", 30: "30 days", 365: "year" }} {...choice("days")} />
      </div>
      <Loaded query={query}>
        {({ items }) =>
          items.length ? (
            items.map((rule) => (
              <div key={rule.text} className="stack tight secret">
                <p>
                  <strong>{plural(rule.approvals, "approval")}</strong> by{" "}
                  {rule.people === 1 ? "1 person" : `${rule.people} people`}. Put it just above{" "}
                  <code>{rule.before}</code>.
                </p>
                <Code language="yaml" code={rule.text} />
                {rule.examples.map((example) => (
                  <small key={example} className="clip mono" title={example}>
                    {example}
                  </small>
                ))}
                <AddToDraft rule={rule} draft={draft} />
              </div>
            ))
          ) : (
            <Empty icon={Lightbulb} title="Nothing to suggest yet" />
          )
        }
      </Loaded>
    </div>
  );
}
