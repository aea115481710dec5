import { Code, Facts, Json } from "@/ui";

// Characters that are invisible or reorder text could make a call read as another.
const UNSEEN = /[^\P{C}\n\t]/gu;

export const visible = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`);

function Value({ value }: { value: unknown }) {
  if (typeof value === "object" && value) return <Json value={value} />;
  const text = visible(String(value));
  return text.includes("\n") || text.length > 300 ? (
    <Code code={text} />
  ) : (
    <code className="exact">{text || '""'}</code>
  );
}

export function Arguments({ given }: { given: Record<string, unknown> | string | null | undefined }) {
  if (given == null) return <p className="muted">The arguments were forgotten.</p>;
  if (typeof given === "string") return <Code code={visible(given)} />;
  const values = Object.entries(given).map(([name, value]) => [name, <Value key={name} value={value} />]);
  return values.length ? <Facts of={Object.fromEntries(values)} /> : <p className="muted">No arguments.</p>;
}
