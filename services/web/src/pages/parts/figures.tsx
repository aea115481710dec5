import type { ReactNode } from "react";
import { Code, Dialog, openDialog, type Tone } from "@/ui";

export function Meter({ label, share, tone = "accent" }: { label: string; share: number; tone?: Tone }) {
  const percent = Math.round(Math.min(1, share || 0) * 100);
  return (
    <div className="gauge" role="progressbar" aria-label={label} aria-valuenow={percent} data-tone={tone}>
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}

export const Digest = ({ value }: { value: string }) => <code title={value}>{value.slice(0, 12)}</code>;

export const Clock = ({ at }: { at: string }) => (
  <time className="figure" dateTime={at} title={at}>
    {new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" })}
  </time>
);

export const Listed = ({ children }: { children: ReactNode }) => <span className="row listed">{children}</span>;

/** For a token, key or link that the server will not give again. */
export function showOnce(title: string, secret: string, advice: ReactNode, more?: ReactNode) {
  openDialog(
    <Dialog title={title} wide={!!more}>
      <p>Copy it now: it is shown only once. {advice}</p>
      <div className="secret">
        <Code code={secret} />
      </div>
      {more}
    </Dialog>,
  );
}
