import { BookOpen } from "lucide-react";
import { type Schemas, useGet } from "@/api";
import { closeDialog, Dialog, Empty, Link, Loaded, Table } from "@/ui";
import { readable } from "./paths";

export function ReadBy({ run }: { run: Schemas["Run"] }) {
  const linkTo = ({ path, version }: Schemas["ListedDocument"]) =>
    `/context?${new URLSearchParams({ workspace: run.workspace_id, path, show: "history", version: String(version) })}`;
  return (
    <Dialog wide title="Documents that it read">
      <Loaded query={useGet("/runs/{run}/memory", { path: { run: run.id } })}>
        {({ items }) => (
          <Table
            label="Documents"
            rows={items.flatMap(({ run_id, documents }) => documents.map((document) => ({ ...document, run_id })))}
            empty={<Empty icon={BookOpen} title="Its agents read no document" />}
            columns={[
              {
                title: "Document",
                kind: "wide",
                cell: (row) => (
                  <Link href={linkTo(row)} onClick={closeDialog}>
                    {readable(row.path)}
                  </Link>
                ),
              },
              { title: "Read by", cell: (row) => (row.run_id === run.id ? "The orchestrator" : "A worker") },
              { title: "Version", kind: "figure", cell: (row) => row.version },
            ]}
          />
        )}
      </Loaded>
    </Dialog>
  );
}
