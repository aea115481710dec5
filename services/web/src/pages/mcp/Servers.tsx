import { Plug } from "lucide-react";
import { useParams } from "wouter";
import { useList } from "@/api";
import { SandboxNotice } from "@/shell/sandbox";
import { Code, Empty, Link, Page, Section, Table } from "@/ui";
import { Network, Server, ServerStatus } from "./Server";

const EXAMPLE = `mcp:
  servers:
    git:
      command: mcp-server-git
      args: ["--repository", "."]
      network: false`;

export default function Servers() {
  const { name } = useParams();
  const servers = useList("/mcp/servers");
  if (name) return <Server key={name} name={name} />;
  return (
    <Page
      title="MCP servers"
      lead="Tools from other programs. One whose definition changes is refused until an admin accepts it."
    >
      <SandboxNotice />
      <Table
        label="MCP servers"
        rows={servers}
        empty={<Empty icon={Plug} title="No MCP server is configured" />}
        columns={[
          {
            title: "Name",
            cell: (server) => <Link href={`/mcp-servers/${encodeURIComponent(server.name)}`}>{server.name}</Link>,
          },
          { title: "Status", cell: (server) => <ServerStatus of={server} /> },
          { title: "Transport", cell: (server) => server.transport },
          { title: "Runs", kind: "wide", cell: (server) => <code className="muted">{server.runs ?? "–"}</code> },
          { title: "Reach", cell: (server) => <Network of={server} /> },
          { title: "Tools", kind: "figure", cell: (server) => server.tools?.length ?? 0 },
        ]}
      />
      <Section
        title="Adding one"
        lead="Servers are named in config.yaml, so only the operator can add one. A change takes a restart."
      >
        <Code language="yaml" code={EXAMPLE} />
      </Section>
    </Page>
  );
}
