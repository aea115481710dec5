import { Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Frame, refresh, type Schemas, socketUrl } from "@/api";
import { Button, Code, duration, Failure, Form, Link, Section, Status, TextArea, type Values } from "@/ui";
import { objectIn } from "../parts/inputs";

type Trial = { running: boolean; stdout: string; stderr: string; result?: Schemas["Entry"]; problem?: string };

const KEPT = 100_000;
const BLANKS: Record<string, unknown> = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };

function exampleOf(schema: Record<string, unknown>) {
  const properties = Object.entries((schema.properties ?? {}) as Record<string, { type?: string; default?: unknown }>);
  const blanks = properties.map(([name, property]) => [name, property?.default ?? BLANKS[property?.type ?? ""] ?? ""]);
  return JSON.stringify(Object.fromEntries(blanks), null, 2);
}

function advanced(trial: Trial, frame: Frame): Trial {
  if (frame.type === "text" && frame.channel !== "tokens")
    return { ...trial, [frame.channel]: (trial[frame.channel] + frame.text).slice(-KEPT) };
  return frame.type === "entry" && frame.entry.kind === "result" ? { ...trial, result: frame.entry } : trial;
}

/** Closing the socket cancels the run, so leaving the page stops it. */
function useTrial() {
  const [trial, setTrial] = useState<Trial>();
  const socket = useRef<WebSocket>(null);
  const stop = () => socket.current?.close();
  useEffect(() => stop, []);
  function start(path: string, request: Schemas["NewDryRun"]) {
    const opened = (socket.current = new WebSocket(socketUrl(path)));
    setTrial({ running: true, stdout: "", stderr: "" });
    opened.onopen = () => opened.send(JSON.stringify(request));
    opened.onmessage = ({ data }) => setTrial((before) => advanced(before!, JSON.parse(data)));
    opened.onclose = ({ reason }) => {
      setTrial((last) => ({
        ...last!,
        running: false,
        problem: last!.result ? undefined : reason || "It was stopped.",
      }));
      void refresh(/gears/);
    };
  }
  return { trial, start, stop };
}

export function Output({ stdout, stderr }: { stdout?: string | null; stderr?: string | null }) {
  return Object.entries({ stdout, stderr }).map(
    ([channel, text]) =>
      text && (
        <div key={channel} className="stack tight" role="log" aria-label={channel}>
          <span className="label">{channel}</span>
          <Code code={text} />
        </div>
      ),
  );
}

function Outcome({ trial: { running, result, problem, stdout, stderr } }: { trial: Trial }) {
  const said = result?.error ?? result?.text;
  return (
    <>
      {(running || result) && (
        <div className="row">
          <Status value={result?.status ?? "running"} />
          <span className="figure muted grow">{result && duration(result.ms)}</span>
          {result && <Link href={`/runs/${result.run_id}`}>The record</Link>}
        </div>
      )}
      <Output stdout={stdout} stderr={stderr} />
      {said && said.trim() !== stdout.trim() && (
        <div className="stack tight">
          <span className="label">Result</span>
          <Code code={said} />
        </div>
      )}
      <Failure error={problem} />
    </>
  );
}

type Props = { version: Schemas["GearReview"]; workspace: string; picker: ReactNode };

export function DryRun({ version, workspace, picker }: Props) {
  const { trial, start, stop } = useTrial();
  const run = (values: Values) =>
    start(`/workspaces/${workspace}/gears/${version.name}/dry-run`, {
      version: version.version,
      arguments: objectIn(values.raw("arguments"), "The arguments"),
      input_files: values.lines("files"),
    });
  const stopper = trial?.running && (
    <Button icon={Square} onClick={stop}>
      Stop
    </Button>
  );
  return (
    <Section title="Dry run" actions={picker}>
      <div className="card padded stack">
        <Form submit="Run" disabled={trial?.running} onSubmit={run} actions={stopper}>
          <TextArea
            label="Arguments"
            name="arguments"
            className="mono"
            spellCheck={false}
            defaultValue={exampleOf(version.schema)}
          />
          <TextArea
            label="Input files"
            name="files"
            rows={1}
            className="mono"
            hint="Workspace paths, one a line. Nothing is written back."
          />
        </Form>
        {trial && <Outcome trial={trial} />}
      </div>
    </Section>
  );
}
