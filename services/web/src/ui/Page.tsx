import { type ReactNode, useEffect } from "react";

type Heading = { title: string; lead?: ReactNode; actions?: ReactNode; children?: ReactNode };

export function useTitle(title: string) {
  useEffect(() => void (document.title = `${title} · Cogward`), [title]);
}

export function Page({ title, lead, actions, children }: Heading) {
  useTitle(title);
  return (
    <div className="page">
      <header>
        <div>
          <h1>{title}</h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, lead, actions, children }: Heading) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <div>
          <h2 className="label">{title}</h2>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

type Choice<T extends string> = {
  label: string;
  value: T;
  options: Record<T, ReactNode>;
  onChange: (value: T) => void;
};

function Choices<T extends string>({ label, value, options, onChange, className }: Choice<T> & { className: string }) {
  return (
    <div className={className} role="group" aria-label={label}>
      {(Object.keys(options) as T[]).map((key) => (
        <button key={key} type="button" aria-pressed={key === value} onClick={() => onChange(key)}>
          {options[key]}
        </button>
      ))}
    </div>
  );
}

export const Tabs = <T extends string>(props: Choice<T>) => <Choices className="tabs" {...props} />;

export const Segmented = <T extends string>(props: Choice<T>) => <Choices className="segmented" {...props} />;

/** Put several in `<div className="stats">`. */
export function Stat({
  label,
  value,
  note,
  tone,
}: {
  label: string;
  value: ReactNode;
  note?: ReactNode;
  tone?: string;
}) {
  return (
    <div className="stat">
      <span className="label">{label}</span>
      <strong data-tone={tone}>{value}</strong>
      {note && <span className="muted">{note}</span>}
    </div>
  );
}

/** Names and values. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value != null && value !== false && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt className="label">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
