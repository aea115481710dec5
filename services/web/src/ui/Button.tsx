import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
  busy?: boolean;
  /** While a promise that it returns is pending, the button is busy. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
};

export function Button({ icon: Icon, tone, busy, onClick, children, className = "", ...rest }: Props) {
  const [pending, setPending] = useState(false);
  function click(event: MouseEvent<HTMLButtonElement>) {
    if (busy || pending) return event.preventDefault();
    const work = onClick?.(event);
    if (work instanceof Promise) {
      setPending(true);
      void work.finally(() => setPending(false));
    }
  }
  return (
    <button type="button" className={`button ${className}`} data-kind={tone} onClick={click} {...rest}>
      {busy || pending ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button tone="quiet" className="icon-only" aria-label={label} title={label} {...rest} />;
}
