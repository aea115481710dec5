import { structuredPatch } from "diff";
import { useMemo, useState } from "react";
import { plural } from "./format";

type Line = { sign: string; text: string; before?: number; after?: number };
type Hunk = { oldStart: number; newStart: number; lines: string[] };

const CONTEXT = 3;

/** Every line after the header is kept, so that a patch that was cut short still shows all that it has. */
function hunksIn(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  const lines = patch.replace(/\n$/, "").split("\n");
  for (const line of lines) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) hunks.push({ oldStart: Number(header[1]), newStart: Number(header[2]), lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  return hunks.length ? hunks : [{ oldStart: 1, newStart: 1, lines: patch ? lines.map((line) => `\\${line}`) : [] }];
}

function hunksBetween(before: string, after: string): Hunk[] {
  const found = structuredPatch("", "", before, after, "", "", { context: CONTEXT, timeout: 1000 });
  const signed = (sign: string, text: string) => text.split("\n").map((line) => sign + line);
  return found?.hunks ?? [{ oldStart: 1, newStart: 1, lines: [...signed("-", before), ...signed("+", after)] }];
}

function numbered({ oldStart, newStart, lines }: Hunk): Line[] {
  return lines.map((line) => {
    const sign = line[0] ?? " ";
    if (!"+- ".includes(sign)) return { sign: "", text: line.replace(/^\\/, "") };
    return {
      sign,
      text: line.slice(1),
      before: sign === "+" ? undefined : oldStart++,
      after: sign === "-" ? undefined : newStart++,
    };
  });
}

const Lines = ({ lines }: { lines: Line[] }) =>
  lines.map(({ sign, text, before, after }, n) => (
    <div key={n} className="line" data-sign={sign}>
      <span>{before}</span>
      <span>{after}</span>
      <span>{sign}</span>
      <span>{text}</span>
    </div>
  ));

/** The unchanged run between two hunks. It unfolds where its text is known. */
function Fold({ from, to, shift, source }: { from: number; to: number; shift: number; source?: string[] }) {
  const [open, setOpen] = useState(false);
  if (to <= from) return null;
  if (open && source) {
    const lines = source.slice(from - 1, to - 1).map((line) => ` ${line}`);
    return <Lines lines={numbered({ oldStart: from, newStart: from + shift, lines })} />;
  }
  return (
    <button type="button" className="fold" disabled={!source} onClick={() => setOpen(true)}>
      {plural(to - from, "unchanged line")}
    </button>
  );
}

/** Give two texts, or a unified `patch`. */
export function Diff({ before, after = "", patch }: { before?: string; after?: string; patch?: string }) {
  const hunks = useMemo(
    () => (patch === undefined ? hunksBetween(before ?? "", after) : hunksIn(patch)),
    [before, after, patch],
  );
  if (!hunks.length) return <p className="muted">No changes.</p>;
  const source = before ? before.replace(/\n$/, "").split("\n") : undefined;
  const ends = hunks.map(({ oldStart, lines }) => oldStart + lines.filter((line) => /^[ -]/.test(line)).length);
  const growth = after.replace(/\n$/, "").split("\n").length - (source?.length ?? 0);
  return (
    <div className="diff" role="group" aria-label="Changes" tabIndex={0}>
      {hunks.map((hunk, n) => (
        <div key={n}>
          <Fold from={ends[n - 1] ?? 1} to={hunk.oldStart} shift={hunk.newStart - hunk.oldStart} source={source} />
          <Lines lines={numbered(hunk)} />
        </div>
      ))}
      {source && <Fold from={ends.at(-1)!} to={source.length + 1} shift={growth} source={source} />}
    </div>
  );
}
