import { useList } from "@/api";

/** Oldest first, so that a new one moves no button from under the pointer. */
export function usePendingApprovals() {
  const list = useList("/approvals", { query: { status: "pending" } }, { refetchInterval: 4000 });
  const items = list.items.toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  return { ...list, items, data: list.data && items };
}

/** A call's arguments in one line: its plain values, in order. */
export function gistOf(given: unknown): string {
  if (typeof given === "string") return given;
  const values = Object.values(given ?? {}).flat();
  const short = values.filter((value) => typeof value !== "object" && !String(value).includes("\n"));
  return short.join(" · ").slice(0, 300);
}
