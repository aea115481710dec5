import { useList } from "@/api";
import { Link, SelectField } from "@/ui";

export function ModelField({
  label = "Model",
  current,
  fallback,
}: {
  label?: string;
  current?: string;
  fallback?: string;
}) {
  const { items, isPending } = useList("/models");
  const names = new Set([...(current ? [current] : []), ...items.map((model) => model.name)]);
  const options = { ...(fallback && { "": fallback }), ...Object.fromEntries([...names].map((name) => [name, name])) };
  const hint = !isPending && !names.size && <Link href="/welcome">Set up a model first.</Link>;
  return (
    <SelectField label={label} name="model" options={options} defaultValue={current} required={!fallback} hint={hint} />
  );
}
