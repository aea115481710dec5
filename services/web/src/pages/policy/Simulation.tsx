import { ArrowRight } from "lucide-react";
import { useEffect, useState } from "react";
import { refresh, type Schemas } from "@/api";
import { Dialog, Diff, Failure, FormDialog, Notice, plural, Section, Select, Stat, Status, Time, toast } from "@/ui";
import type { Draft } from "../parts/drafts";
import { Meter } from "../parts/figures";
import { save, type Scope, simulate } from "./calls";

type Against = NonNullable<Schemas["SimulatePolicy"]["against"]>;

const LOOSENESS = { DENY: 0, PROMPT: 1, ALLOW: 2 };
const AGAINST = { policy: "Against the policy in force", record: "Against what was decided then" };
const DAYS = { "": "All recorded calls", "7 days": "The last 7 days", "30 days": "The last 30 days" };

function useSimulation(scope: Scope, text: string) {
  const [against, setAgainst] = useState<Against>("policy");
  const [days, setDays] = useState("");
  const [state, setState] = useState<{ totals?: Schemas["Simulation"]; error?: unknown }>({});
  useEffect(() => {
    const stop = new AbortController();
    simulate(scope, { text, against, days: parseInt(days) || undefined }, stop.signal, (totals) =>
      setState({ totals }),
    ).catch((error) => stop.signal.aborted || setState({ error }));
    return () => {
      stop.abort();
      setState({});
    };
  }, [scope, text, against, days]);
  const controls = (
    <>
      <Select aria-label="Period" options={DAYS} value={days} onChange={(e) => setDays(e.target.value)} />
      <Select
        aria-label="Compare"
        options={AGAINST}
        value={against}
        onChange={(e) => setAgainst(e.target.value as Against)}
      />
    </>
  );
  return { ...state, controls };
}

const Ruling = ({ of }: { of: Schemas["Ruled"] }) => (
  <>
    <Status value={of.action} />
    <code>{of.rule}</code>
    {!!of.approvers?.length && <span className="muted">by {of.approvers.join(" and ")}</span>}
  </>
);

function Shift({ change, open }: { change: Schemas["ChangedCalls"]; open: boolean }) {
  return (
    <details className="shift" open={open}>
      <summary>
        <span className="row">
          <strong>{plural(change.calls, "call")}</strong>
          <Ruling of={change.before} />
          <ArrowRight aria-label="becomes" />
          <Ruling of={change.after} />
        </span>
      </summary>
      <div className="stack tight">
        {change.examples.map((call) => (
          <div key={call.call_id} className="row">
            <code>{call.tool}</code>
            <a className="clip mono" href={`/runs/${call.run_id}`} target="_blank" title={call.arguments}>
              {call.arguments}
            </a>
            <span className="figure muted">
              <Time at={call.at} />
            </span>
          </div>
        ))}
      </div>
    </details>
  );
}

function Totals({ of }: { of: Schemas["Simulation"] }) {
  const { calls = 0, changed = 0, unchanged = 0, boundary = 0, erased = 0, redacted = 0, changes = [] } = of;
  const looser = changes
    .filter(({ before, after }) => LOOSENESS[after.action] > LOOSENESS[before.action])
    .reduce((sum, change) => sum + change.calls, 0);
  const apart = Object.entries({ "met a boundary": boundary, erased, redacted }).filter(([, calls]) => calls);
  const figure = (n: number) => n.toLocaleString("en");
  return (
    <>
      <div className="stats">
        <Stat label="Recorded calls" value={figure(calls)} />
        <Stat
          label="Would change"
          value={figure(changed)}
          tone={changed ? "warn" : undefined}
          note={!!changed && `${figure(looser)} less strict`}
        />
        <Stat label="Unchanged" value={figure(unchanged)} />
        <Stat
          label="Counted apart"
          value={figure(boundary + erased + redacted)}
          note={apart.map(([why, n]) => `${figure(n)} ${why}`).join(", ")}
        />
      </div>
      {changes.length > 0 && (
        <div className="card ruled">
          {changes.map((change, n) => (
            <Shift key={JSON.stringify([change.before, change.after])} change={change} open={n < 3} />
          ))}
        </div>
      )}
      {of.done && !changed && (
        <Notice tone="good">
          {calls ? "No recorded call would be decided differently." : "There are no recorded calls to try it on."}
        </Notice>
      )}
    </>
  );
}

function Simulation({ totals, error, controls }: ReturnType<typeof useSimulation>) {
  return (
    <Section title="On the recorded calls" actions={controls}>
      <Failure error={error} />
      {!error && !totals?.done && <Meter label="Simulating" share={totals?.progress ?? 0} />}
      {totals && <Totals of={totals} />}
    </Section>
  );
}

export function SimulateDialog({ scope, text }: { scope: Scope; text: string }) {
  return (
    <Dialog wide title="Try on the past">
      <Simulation {...useSimulation(scope, text)} />
    </Dialog>
  );
}

/** With `reset`, `text` is what will hold once the saved policy is removed. */
export function SaveDialog({
  scope,
  draft,
  text,
  reset,
}: {
  scope: Scope;
  draft: Draft;
  text: string;
  reset?: boolean;
}) {
  const simulation = useSimulation(scope, text);
  async function submit() {
    try {
      await save(scope, { text: reset ? null : text, version: draft.version });
    } finally {
      await refresh(/policy/);
    }
    draft.discard();
    toast("The policy is in force");
  }
  // A failed simulation does not bar a save: a rule may be needed at once, and the server checks the text itself.
  const waiting = !simulation.totals?.done && !simulation.error;
  return (
    <FormDialog
      wide
      title="Review the policy"
      submit={waiting ? "Save without waiting" : "Save and enforce"}
      onSubmit={submit}
    >
      <Simulation {...simulation} />
      <Section title="Changes" lead="They apply at once, to calls that wait for approval too.">
        <Diff before={draft.saved.text} after={text} />
      </Section>
    </FormDialog>
  );
}
