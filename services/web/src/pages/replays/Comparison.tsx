import { type Schemas, useGet } from "@/api";
import {
  Badge,
  Code,
  count,
  duration,
  Failure,
  Link,
  Loaded,
  Markdown,
  money,
  Notice,
  sentence,
  tokensIn,
  visible,
} from "@/ui";
import "./replay.css";

function Call({ call, original }: { call: Schemas["ComparedCall"]; original: boolean }) {
  const parts = !original && !call.recorded;
  return (
    <details className="compared-call" data-parts={parts || undefined} open={parts}>
      <summary className="clip">
        <code>{call.tool}</code> {parts && <Badge tone="warn">not in the record</Badge>}
        {original && !call.shared && <Badge tone="accent">left out</Badge>}
        {call.reordered && <Badge>reordered</Badge>} <code className="muted">{call.arguments}</code>
      </summary>
      <div className="stack tight">
        <Code language="json" code={visible(call.arguments ?? "Forgotten")} />
        {call.result && <Code code={call.result} />}
        {parts && <small>The original never made this call, so it has no result. The two part here.</small>}
      </div>
    </details>
  );
}

function Step({ step, original = false }: { step?: Schemas["ComparedStep"]; original?: boolean }) {
  if (!step) return <div />;
  const figures = [
    step.usage && `${count(tokensIn(step.usage))} tokens`,
    step.cost !== null && money(step.cost),
    duration(step.ms),
  ];
  return (
    <div className="stack tight">
      {step.text && <Markdown text={step.text} />}
      {step.calls.map((call, n) => (
        <Call key={n} call={call} original={original} />
      ))}
      <span className="figure muted">{figures.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

export function Comparison({ run }: { run: Schemas["ReplayedRun"] }) {
  const query = useGet(
    "/runs/{run}/comparison",
    { path: { run: run.id } },
    { staleTime: 0, refetchInterval: run.verdict === "running" && 1500 },
  );
  return (
    <Loaded query={query}>
      {({ task, role, original, replayed, caveats }) => (
        <>
          {caveats.map((caveat) => (
            <Notice key={caveat} tone="warn">
              {sentence(caveat)}
            </Notice>
          ))}
          <Failure error={run.error} />
          <div className="card ruled comparison">
            <div className="stack tight">
              <span className="label">Task</span>
              <p className="task">{task ?? "Forgotten"}</p>
              {role && (
                <details>
                  <summary className="muted">The new role</summary>
                  <Code code={role} />
                </details>
              )}
            </div>
            <div className="sides">
              <span className="label">Step</span>
              <div className="row">
                <span className="label">Original</span> <strong className="grow">{run.original.model}</strong>
                <Link href={`/runs/${run.original.tree_id}`}>Open the run</Link>
              </div>
              <div className="row">
                <span className="label">Replay</span> <strong>{run.model}</strong>
              </div>
            </div>
            {Array.from({ length: Math.max(original.length, replayed.length) }, (_, n) => (
              <div key={n} className="sides">
                <span className="figure muted">{n + 1}</span>
                <Step original step={original[n]} />
                <Step step={replayed[n]} />
              </div>
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
