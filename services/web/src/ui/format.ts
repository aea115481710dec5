const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNKNOWN = "–";

type Figure = number | null | undefined;

export const count = (n: Figure) => (n == null ? UNKNOWN : compact.format(n));

export const plural = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const money = (n: Figure) => (n == null ? UNKNOWN : `$${n.toFixed(n > 0 && n < 0.1 ? 4 : 2)}`);

export const tokensIn = ({ input_tokens, output_tokens }: { input_tokens: Figure; output_tokens: Figure }) =>
  input_tokens == null ? null : input_tokens + (output_tokens ?? 0);

export function duration(ms: Figure) {
  if (ms == null) return UNKNOWN;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 90_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function bytes(n: Figure) {
  if (n == null) return UNKNOWN;
  if (n < 1024) return `${n} B`;
  return n < 1024 ** 2 ? `${(n / 1024).toFixed(1)} KiB` : `${(n / 1024 ** 2).toFixed(1)} MiB`;
}

export function ago(at: string) {
  const seconds = (Date.parse(at) - Date.now()) / 1000;
  for (const [unit, size] of [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ] as const)
    if (Math.abs(seconds) >= size) return relative.format(Math.round(seconds / size), unit);
  return "just now";
}

/** The server's messages start in lower case, to suit a terminal. */
export const sentence = (text: string) => text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());

// Characters that are invisible or reorder text could make a call read as another.
const UNSEEN = /[^\P{C}\n\t]/gu;

export const visible = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`);

export const ON_MAC = /Mac|iP/.test(navigator.platform);

export const MODIFIER = ON_MAC ? "⌘" : "Ctrl ";
