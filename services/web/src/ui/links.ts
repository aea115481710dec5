import { useSearch } from "wouter";
import { navigate } from "wouter/use-browser-location";

export { Link } from "wouter";
export { navigate };

/** Changes the link's query string. An empty value removes its key. */
export function setParams(changes: Record<string, string | undefined>, replace = false) {
  const params = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  navigate(location.pathname + (params.size ? `?${params}` : ""), { replace });
}

/** State that lives in the link, so that the view can be shared and reloaded. */
export function useParam<T extends string = string>(name: string, fallback = "" as NoInfer<T>) {
  useSearch(); // Subscribes. Its value is already unescaped once, so it is not parsed here.
  const value = (new URLSearchParams(location.search).get(name) ?? fallback) as T;
  return [value, (next: T) => setParams({ [name]: next === fallback ? undefined : next }, true)] as const;
}
