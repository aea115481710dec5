import type { Schemas } from "@/api";
import { useSandbox } from "@/shell/sandbox";
import { Badge, Facts, Loaded, Section, sentence } from "@/ui";

function ceilings({ memory_mb, processes, cpus, scratch_mb }: Schemas["Ceilings"]) {
  const held = [
    memory_mb && `${memory_mb} MB of memory`,
    processes && `${processes} processes`,
    cpus && `${cpus} CPU`,
    scratch_mb && `${scratch_mb} MB of scratch space`,
  ];
  return held.filter(Boolean).join(" · ") || "No ceilings";
}

export function Sandbox() {
  return (
    <Section title="Sandbox in force">
      <Loaded query={useSandbox()}>
        {(sandbox) => (
          <div className="card padded">
            <Facts
              of={{
                Kind: <Badge tone={sandbox.kind && !sandbox.waived ? "good" : "bad"}>{sandbox.kind ?? "none"}</Badge>,
                State: sentence(sandbox.summary),
                "A gear gets": ceilings(sandbox.gears),
                "A command gets": ceilings(sandbox.commands),
              }}
            />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
