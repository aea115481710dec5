import { Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Frame, refresh, type Schemas, socketUrl } from "@/api";
import { Button, Code, duration, Failure, Form, Link, Section, Status, TextArea, type Values } from "@/ui";
import { objectIn } from "../parts/inputs";

type Piece = { channel: string; text: string };
type Trial = { running: boolean; output: Piece[]; result?: Schemas["Entry"]; problem?: string };

const KEPT = { characters: 100_000, pieces: 2000 };
const BLANKS: Record<string, unknown> = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };

function exampleOf(schema: Record<string, unknown>) {
  const properties = Object.entries((schema.properties ?? {}) as Record<string, { type?: string; default?: unknown }>);
  const blanks = properties.map(([name, property]) => [name, property?.default ?? BLANKS[property?.type ?? ""] ?? ""]);
  return JSON.stringify(Object.fromEntries(blanks), null, 2);
}

/** The end of the output, in the order of its arrival. */
function extended(output: Piece[], { channel, text }: Piece): Piece[] {
  const last = output.at(-1);
  const pieces =
    last?.channel === channel ? output.with(-1, { channel, text: last.text + text }) : [...output, { channel, text }];
  const kept: Piece[] = [];
  for (let room = KEPT.characters; room > 0 && pieces.length && kept.length < KEPT.pieces;) {
    const piece = pieces.pop()!;
    kept.push({ ...piece, text: piece.text.slice(-room) });
    room -= piece.text.length;
  }
  return kept.toReversed();
}

function advanced(trial: Trial, frame: Frame): Trial {
  if (frame.type === "text" && frame.channel !== "tokens") return { ...trial, output: extended(trial.output, frame) };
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
    setTrial({ running: true, output: [] });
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

/** Both streams in one, so that an error stands below the line that led to it. */
function Output({ output }: { output: Piece[] }) {
  return (
    <div className="stack tight">
      <div className="row">
        <span className="label grow">Output</span>
        {output.some(({ channel }) => channel === "stderr") && <small className="mono stderr">stderr</small>}
      </div>
      <div className="code" role="log" aria-label="Output">
        <pre tabIndex={0}>
          {output.map(({ channel, text }, n) => (
            <span key={n} className={channel}>
              {text}
            </span>
          ))}
        </pre>
      </div>
    </div>
  );
}

function Outcome({ trial: { running, result, problem, output } }: { trial: Trial }) {
  const said = result?.error ?? result?.text;
  const stdout = output.map(({ channel, text }) => (channel === "stdout" ? text : "")).join("");
  return (
    <>
      {(running || result) && (
        <div className="row">
          <Status value={result?.status ?? "running"} />
          <span className="figure muted grow">{result && duration(result.ms)}</span>
          {result && <Link href={`/runs/${result.run_id}`}>The record</Link>}
        </div>
      )}
      {output.length > 0 && <Output output={output} />}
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
