import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useId } from "react";
import { refresh } from "@/api";
import { Button } from "./Button";
import { Failure } from "./States";

/** A submitted form's values, by each field's `name`. */
export class Values {
  constructor(readonly data: FormData) {}
  raw = (name: string) => String(this.data.get(name) ?? "");
  text = (name: string) => this.raw(name).trim();
  optional = (name: string) => this.text(name) || undefined;
  number = (name: string) => (this.text(name) ? Number(this.text(name)) : undefined);
  flag = (name: string) => this.data.has(name);
  all = (name: string) => this.data.getAll(name).map(String);
  lines = (name: string) =>
    this.raw(name)
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
}

export type FormProps = {
  submit: string;
  danger?: boolean;
  disabled?: boolean;
  /** What it throws is shown in the form, which keeps what was typed. Success refreshes the screen. */
  onSubmit: (values: Values) => unknown;
  actions?: ReactNode;
  children?: ReactNode;
};

export function Form({ submit, danger, disabled, onSubmit, actions, children }: FormProps) {
  const { mutate, isPending, error } = useMutation({
    mutationFn: async (values: Values) => onSubmit(values),
    onSuccess: () => refresh(),
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        mutate(new Values(new FormData(event.currentTarget)));
      }}
    >
      {children}
      <Failure error={error} />
      <div className="row end">
        {actions}
        <Button type="submit" tone={danger ? "danger" : "primary"} busy={isPending} disabled={disabled}>
          {submit}
        </Button>
      </div>
    </form>
  );
}

type Labelled = { label: string; hint?: ReactNode };
type Wiring = { id: string; "aria-describedby"?: string };

export function Field({ label, hint, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return <Field {...{ label, hint }}>{(wiring) => <input autoComplete="off" {...wiring} {...rest} />}</Field>;
}

/** For the names of workspaces, agents and the like. */
export function NameField(props: Partial<Labelled> & ComponentProps<"input">) {
  const rule = "Letters, digits, - and _";
  const checks = { required: true, maxLength: 56, pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]*", title: rule };
  return <TextField label="Name" name="name" hint={rule} {...checks} {...props} />;
}

export function TextArea({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">) {
  return <Field {...{ label, hint }}>{(wiring) => <textarea rows={4} {...wiring} {...rest} />}</Field>;
}

/** `options` are values, or values with their labels. */
type Options = { options: readonly string[] | Record<string, string> };

export function Select({ options, ...rest }: Options & ComponentProps<"select">) {
  const pairs = Array.isArray(options) ? options.map((value) => [value, value]) : Object.entries(options);
  return (
    <select {...rest}>
      {pairs.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, hint, ...rest }: Labelled & Options & ComponentProps<"select">) {
  return <Field {...{ label, hint }}>{(wiring) => <Select {...wiring} {...rest} />}</Field>;
}

export function Check({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <label className="check">
      <input type="checkbox" {...rest} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}
