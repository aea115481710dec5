import { Code, Facts, visible } from "@/ui";

function Value({ value }: { value: unknown }) {
  if (typeof value === "object" && value)
    return <Code language="json" code={visible(JSON.stringify(value, null, 2))} />;
  const text = visible(String(value));
  return text.includes("\n") || text.length > 300 ? (
    <Code code={text} />
  ) : (
    <code className="exact">{text || '""'}</code>
  );
}

/** Escaped as in JSON, so that no two names show alike. */
const nameOf = (name: string) => visible(JSON.stringify(name).slice(1, -1));

export function Arguments({ given }: { given: Record<string, unknown> | string | null | undefined }) {
  if (given == null) return <p className="muted">The arguments were forgotten.</p>;
  if (typeof given === "string") return <Code code={visible(given)} />;
  const values = Object.entries(given).map(([name, value]) => [nameOf(name), <Value key={name} value={value} />]);
  return values.length ? <Facts of={Object.fromEntries(values)} /> : <p className="muted">No arguments.</p>;
}
