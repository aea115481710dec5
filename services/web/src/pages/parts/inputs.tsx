import { Upload } from "lucide-react";
import { type ComponentProps, useEffect, useEffectEvent, useRef, useState } from "react";
import { act, Button, Select, useParam } from "@/ui";

/** A value once it has stopped changing. */
export function useSettled<T>(value: T, ms = 300) {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

type Filter = { param: string; label: string };

export function TextFilter({ param, label, ...rest }: Filter & ComponentProps<"input">) {
  const [value, setValue] = useParam(param);
  const [typed, setTyped] = useState<string>();
  const settled = useSettled(typed);
  const commit = useEffectEvent((text: string) => setValue(text.trim()));
  useEffect(() => void (settled !== undefined && commit(settled)), [settled]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed ?? value}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={() => {
        if (typed !== undefined) setValue(typed.trim());
        setTyped(undefined);
      }}
      {...rest}
    />
  );
}

export function ChoiceFilter({ param, label, options }: Filter & { options: Record<string, string> }) {
  const [value, setValue] = useParam(param);
  return <Select aria-label={label} options={options} value={value} onChange={(e) => setValue(e.target.value)} />;
}

export function DayFilter({ param, label, fallback = "" }: Filter & { fallback?: string }) {
  const [value, setValue] = useParam(param);
  const [typed, setTyped] = useState<string>();
  function change(day: string) {
    setTyped(day);
    if (!day.startsWith("0")) setValue(day); // A year that is half typed reads as 0020.
  }
  return (
    <label className="row named-filter">
      <span className="muted">{label}</span>
      <input
        type="date"
        max="9999-12-31"
        value={typed ?? (value || fallback)}
        onChange={(e) => change(e.target.value)}
        onBlur={() => setTyped(undefined)}
      />
    </label>
  );
}

type Picking = { label: string; multiple?: boolean; folder?: boolean; onPick: (files: File[]) => unknown };

export function PickFiles({ label, multiple, folder, onPick }: Picking) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button icon={Upload} onClick={() => input.current!.click()}>
        {label}
      </Button>
      <input
        ref={input}
        hidden
        type="file"
        aria-label={label}
        multiple={multiple}
        {...(folder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          const files = [...target.files!];
          target.value = "";
          if (files.length) void act(() => onPick(files));
        }}
      />
    </>
  );
}

export function objectIn(text: string, what: string): Record<string, unknown> {
  let value;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`${what} must be JSON: ${(error as Error).message}`);
  }
  if (value?.constructor !== Object) throw new Error(`${what} must be a JSON object, in braces`);
  return value;
}
