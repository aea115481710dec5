import { useGet } from "@/api";
import { Notice } from "@/ui";

export const useSandbox = () => useGet("/sandbox", undefined, { staleTime: 60_000 });

export const WAIVED = "config.yaml waives it, so commands, gears and MCP servers run with the server's own rights.";

export function SandboxNotice() {
  const { data } = useSandbox();
  if (!data || (data.kind && !data.waived)) return null;
  return (
    <Notice tone={data.waived ? "bad" : "warn"}>
      <strong>No sandbox:</strong> {data.waived ? WAIVED : data.summary}
    </Notice>
  );
}
