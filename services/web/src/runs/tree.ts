/** A run tree, folded from its timeline's entries. Pure. */
import type { Schemas } from "@/api";

export type Entry = Schemas["Entry"];

export type Call = {
  request: Entry;
  /** The model's reply that asked for it. */
  reply?: Entry;
  decision?: Entry;
  answer?: Entry;
  result?: Entry;
  notes: Entry[];
  /** The approval that it needs now. */
  waitingOn?: string;
  child?: Turn;
};

/** One agent's part: the root run, or a delegation. */
export type Turn = { id: string; agent: string; steps: (Entry | Call)[]; cost: number | null };

export type Tree = {
  id: string;
  entries: Entry[];
  /** Absent while only the end of a giant run has been read. */
  input?: Entry;
  root: Turn;
  status: string;
  ending?: Entry;
  tokens: number | null;
};

export const endingOf = (entries: Entry[]) =>
  entries.findLast(
    ({ kind, status }) => kind === "status" && ["succeeded", "failed", "cancelled", "forked"].includes(status!),
  );

/** Whether a model works on it, rather than a person having acted directly. */
export const hasAgent = ({ input }: Tree) => !input || !!input.agent_id;

/** Both lists' entries, in order. Where both have one, the later list's is kept. */
export function merged(known: Entry[], more: Entry[]) {
  if (!known.length || (more[0]?.id ?? Infinity) > known.at(-1)!.id) return [...known, ...more];
  return [...new Map([...known, ...more].map((entry) => [entry.id, entry])).values()].sort((a, b) => a.id - b.id);
}

function advance(call: Call, entry: Entry) {
  if (entry.kind === "decision") call.decision = entry;
  else if (entry.kind === "approval") call.waitingOn = entry.approval_id ?? undefined;
  else if (entry.kind === "answer") Object.assign(call, { answer: entry, waitingOn: undefined });
  else if (entry.kind === "result") Object.assign(call, { result: entry, waitingOn: undefined });
  else call.notes.push(entry);
}

function fold(entries: Entry[]): Tree {
  const id = entries[0]!.tree_id;
  const root: Turn = { id, agent: "", steps: [], cost: null };
  const tree: Tree = { id, entries, root, status: "queued", ending: endingOf(entries), tokens: null };
  const lines = new Map([[id, [root]]]); // Each run, then those that delegated down to it.
  const calls = new Map<string, Call>();
  const replies = new Map<string, Entry>();
  for (const entry of entries) {
    const line = lines.get(entry.run_id) ?? [root];
    const turn = line[0]!;
    const call = calls.get(entry.call_id ?? "");
    if (entry.usage) tree.tokens = (tree.tokens ?? 0) + entry.usage.input_tokens + entry.usage.output_tokens;
    if (entry.cost != null) for (const payer of line) payer.cost = (payer.cost ?? 0) + entry.cost;
    if (entry.kind === "input") tree.input = entry;
    else if (entry.kind === "status") tree.status = entry.status!;
    else if (entry.kind === "call") {
      const made = { request: entry, reply: replies.get(entry.run_id), notes: [] };
      calls.set(entry.call_id!, made);
      turn.steps.push(made);
    } else if (entry.kind === "delegation" && call) {
      call.child = { id: entry.run_id, agent: entry.author, steps: [], cost: null };
      lines.set(entry.run_id, [call.child, ...(lines.get(entry.parent_id!) ?? [])]);
    } else if (call) advance(call, entry);
    else if (tree.input || !entry.call_id) {
      if (entry.kind === "reply") replies.set(entry.run_id, entry);
      turn.steps.push(entry);
    }
  }
  root.agent = replies.get(id)?.author ?? "";
  return tree;
}

const folded = new WeakMap<Entry[], Tree>();

export function treeOf(entries: Entry[]) {
  if (!folded.has(entries)) folded.set(entries, fold(entries));
  return folded.get(entries)!;
}

export type Row = { key: string; tree: Tree; depth: number } & (
  | { kind: "said" | "note"; entry: Entry }
  | { kind: "call"; call: Call }
  | { kind: "thinking"; turn: Turn }
  | { kind: "end" }
);

function* rowsIn(tree: Tree, turn: Turn, depth: number, open: boolean): Generator<Row> {
  let busy = false;
  for (const step of turn.steps) {
    if ("request" in step) {
      busy ||= !step.result;
      yield { key: `${step.request.id}`, tree, depth, kind: "call", call: step };
      if (step.child) yield* rowsIn(tree, step.child, depth + 1, open && !step.result);
    } else if (step.text?.trim() || step.forgotten || step.status === "results.shortened")
      yield { key: `${step.id}`, tree, depth, kind: step.kind === "reply" ? "said" : "note", entry: step };
  }
  if (open && !busy) yield { key: `thinking ${turn.id}`, tree, depth, kind: "thinking", turn };
}

const listed = new WeakMap<Tree, Row[]>();

/** The tree as a flat list, so that a long run can be shown a screen at a time. */
export function rowsOf(tree: Tree) {
  if (!listed.has(tree)) {
    const { input } = tree;
    const first: Row[] = input?.agent_id ? [{ key: `${input.id}`, tree, depth: 0, kind: "said", entry: input }] : [];
    const last: Row = { key: `end ${tree.id}`, tree, depth: 0, kind: "end" };
    listed.set(tree, [...first, ...rowsIn(tree, tree.root, 0, tree.status === "running"), last]);
  }
  return listed.get(tree)!;
}
