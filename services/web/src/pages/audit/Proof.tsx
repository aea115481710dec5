import { useMutation } from "@tanstack/react-query";
import { ShieldCheck, Signature } from "lucide-react";
import { api, dataOf, type Schemas } from "@/api";
import { act, Button, download, Failure, Notice, plural, textOf } from "@/ui";
import { Digest } from "../parts/figures";
import { PickFiles } from "../parts/inputs";

async function checkpointsIn(file: File): Promise<Schemas["Checkpoint"][]> {
  const lines = (await textOf(file)).split("\n").filter((line) => line.trim());
  try {
    if (lines.length) return lines.map((line) => JSON.parse(line));
  } catch {
    // The message below says what is expected.
  }
  throw new Error(`${file.name} must hold checkpoints, one JSON object a line`);
}

async function verify(kept?: File) {
  const checkpoints = kept ? await checkpointsIn(kept) : [];
  return dataOf(api.POST("/audit/verify", { body: { checkpoints } }));
}

async function sign() {
  const checkpoint = await dataOf(api.POST("/audit/checkpoints"));
  download(`checkpoint-${checkpoint.position}.jsonl`, `${JSON.stringify(checkpoint)}\n`);
}

export function Proof() {
  const { mutate, data, error, isPending, variables: kept } = useMutation({ mutationFn: verify });
  return (
    <div className="card padded stack">
      <div className="row">
        <p className="grow muted">A checkpoint that you keep elsewhere exposes any later edit.</p>
        <Button icon={Signature} onClick={() => act(sign)}>
          Download a checkpoint
        </Button>
        <PickFiles label="Verify against one" onPick={([file]) => mutate(file)} />
        <Button tone="primary" icon={ShieldCheck} busy={isPending} onClick={() => mutate(undefined)}>
          Verify the log
        </Button>
      </div>
      <Failure error={error} />
      {data && !data.ok && <Notice tone="bad">The log does not verify: {data.problem}</Notice>}
      {data?.ok && (
        <Notice tone="good">
          The log is intact: {plural(data.events, "event")} and {plural(data.checkpoints, "checkpoint")}
          {kept && `, with those in ${kept.name}`}.{" "}
          {data.key && (
            <>
              Signed by the key <Digest value={data.key} />.
            </>
          )}
        </Notice>
      )}
    </div>
  );
}
