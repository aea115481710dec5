import { useGet } from "@/api";

export const useSandbox = () => useGet("/sandbox", undefined, { staleTime: 60_000 });

export const WAIVED = "config.yaml waives it, so commands, gears and terminals run with the server's own rights.";
