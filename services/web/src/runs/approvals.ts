import { useList } from "@/api";

export const usePendingApprovals = () =>
  useList("/approvals", { query: { status: "pending" } }, { refetchInterval: 4000 });

/** A call's arguments in one line: its plain values, in order. */
export function gistOf(given: unknown): string {
  if (typeof given === "string") return given;
  const values = Object.values(given ?? {}).flat();
  const short = values.filter((value) => typeof value !== "object" && !String(value).includes("\n"));
  return short.join(" · ").slice(0, 300);
}
