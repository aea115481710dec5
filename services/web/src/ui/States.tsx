import { CircleAlert, Info, LoaderCircle, type LucideIcon } from "lucide-react";
import { Component, type ReactNode, Suspense } from "react";
import { messageOf } from "@/api";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { sentence } from "./format";

type EmptyProps = { icon?: LucideIcon; title: string; action?: ReactNode; children?: ReactNode };

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Notice({ tone = "accent", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      {tone === "bad" || tone === "warn" ? <CircleAlert /> : <Info />}
      <div>{children}</div>
    </div>
  );
}

export const Failure = ({ error }: { error: unknown }) =>
  error ? <Notice tone="bad">{sentence(messageOf(error))}</Notice> : null;

export const Loading = () => (
  <div className="empty loading" role="status" aria-label="Loading">
    <LoaderCircle className="spin" />
  </div>
);

type Query<T> = { data: T | undefined; error: unknown };

/** Shows a query's data once it has come, or why it did not. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} /> : <Loading />;
}

/** Waits for lazy code, and keeps a fault in one view from blanking the others. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};
  static getDerivedStateFromError = (error: unknown) => ({ error });
  render() {
    if (!this.state.error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Empty icon={CircleAlert} title="This view could not be shown" action={reload}>
        {messageOf(this.state.error)}
      </Empty>
    );
  }
}
