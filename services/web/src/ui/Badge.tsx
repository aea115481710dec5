import type { ReactNode } from "react";
import { ago } from "./format";

export type Tone = "good" | "warn" | "bad" | "accent" | "muted";

export function Badge({ tone = "muted", title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {children}
    </span>
  );
}

const WORDS: [Tone, RegExp][] = [
  ["good", /^(succeeded|ok|allow|approved|active|ready|connected|low)$/i],
  ["warn", /^(waiting|pending|prompt|medium|lapsed|unknown|truncated|changed)$/i],
  ["bad", /^(failed|error|deny|denied|rejected|timeout|high|critical)$/i],
  ["accent", /^(running|thinking|working)$/i],
];

export const toneOf = (word: string) => WORDS.find(([, words]) => words.test(word))?.[0] ?? "muted";

/** A state, decision or risk, in the colour that the word has everywhere. */
export function Status({ value }: { value: string }) {
  return <Badge tone={toneOf(value)}>{value.toLowerCase().replaceAll("_", " ")}</Badge>;
}

export function Time({ at }: { at: string | null | undefined }) {
  return (
    <time dateTime={at ?? undefined} title={at ? new Date(at).toLocaleString() : undefined}>
      {at ? ago(at) : "–"}
    </time>
  );
}
