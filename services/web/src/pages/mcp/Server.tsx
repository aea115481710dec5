import { Check, RefreshCw, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, type Schemas, useGet, useWhole } from "@/api";
import { useAdmin } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  Code,
  Diff,
  Empty,
  Facts,
  Failure,
  Link,
  Loaded,
  Notice,
  Page,
  Section,
  Status,
  visible,
} from "@/ui";
import { Listed } from "../parts/figures";
import { Grants } from "../parts/Grants";
import { allows, InWorkspace, within, type Workspace } from "../parts/scope";

type Mcp = Schemas["McpServer"];

export const ServerStatus = ({ of }: { of: Mcp }) =>
  of.status === "failing" ? <Badge tone="bad">failing</Badge> : <Status value={of.status} />;

export const Network = ({ of }: { of: Mcp }) => (
  <Listed>
    <Badge tone={of.network ? "warn" : "good"}>{of.network ? "has the network" : "no network"}</Badge>
    {of.untrusted && <Badge title="Its results taint a run, as text from the web does">untrusted</Badge>}
  </Listed>
);

const textOf = (tool: Schemas["McpDefinition"] | null) =>
  tool ? visible(`${tool.description}\n\n${JSON.stringify(tool.schema, null, 2)}\n`) : "";

function Changes({ server: latest }: { server: Mcp }) {
  const admin = useAdmin();
  // What is accepted is what was on screen, even if the server has changed again since.
  const [server, setServer] = useState(latest);
  const accept = () =>
    act(
      () =>
        api.POST("/mcp/servers/{name}/accept", {
          params: { path: { name: server.name } },
          body: { digest: server.digest! },
        }),
      "Accepted",
    );
  const action = admin && (
    <Button tone="primary" icon={Check} onClick={accept}>
      Accept these definitions
    </Button>
  );
  return (
    <Section
      title="Changed definitions"
      lead="Models read these words, so these tools are refused until an admin accepts them."
    >
      {latest.digest !== server.digest && (
        <Notice tone="warn">
          They have changed again. <Button onClick={() => setServer(latest)}>Show the newest</Button>
        </Notice>
      )}
      <div className="card ruled uncapped">
        {server.tools
          ?.filter((tool) => tool.state !== "accepted")
          .map((tool) => (
            <div key={tool.name} className="stack tight">
              <div className="row">
                <code>{visible(tool.name)}</code> <Badge tone="warn">{tool.state}</Badge>
              </div>
              <Diff before={textOf(tool.accepted)} after={textOf(tool.latest)} />
            </div>
          ))}
        {action && <div className="row end">{action}</div>}
      </div>
    </Section>
  );
}

function Tools({ server }: { server: Mcp }) {
  const tools = server.tools?.filter((tool) => tool.state === "accepted") ?? [];
  return (
    <Section title="Accepted tools">
      <div className="card ruled">
        {tools.map((tool) => (
          <details key={tool.name}>
            <summary className="clip">
              <code>{tool.alias}</code> <span className="muted">{tool.accepted?.description}</span>
            </summary>
            <Code code={textOf(tool.accepted)} />
          </details>
        ))}
        {!tools.length && (
          <Empty icon={Wrench} title="None yet">
            A server’s tools are listed once a workspace has it.
          </Empty>
        )}
      </div>
    </Section>
  );
}

function ServerGrants({ name, workspace, picker }: { name: string; workspace: Workspace; picker: ReactNode }) {
  const params = within(workspace.name);
  const { items } = useWhole("/workspaces/{workspace}/mcp", params);
  return (
    <Grants
      title="Granted to"
      verb="Grant"
      workspace={workspace.name}
      picker={picker}
      holders={items.filter((grant) => grant.server === name).map((grant) => grant.agent)}
      grant={
        useAdmin() && ((agent) => api.POST("/workspaces/{workspace}/mcp", { params, body: { server: name, agent } }))
      }
      revoke={
        allows(workspace, "mayOwn") &&
        ((agent) =>
          api.DELETE("/workspaces/{workspace}/mcp/{name}", {
            params: { path: { ...params.path, name }, query: { agent } },
          }))
      }
    />
  );
}

export function Server({ name }: { name: string }) {
  const params = { path: { name } };
  const actions = (
    <>
      <Link href="/mcp-servers">All servers</Link>
      {useAdmin() && (
        <Button icon={RefreshCw} onClick={() => act(() => api.POST("/mcp/servers/{name}/refresh", { params }))}>
          List its tools again
        </Button>
      )}
    </>
  );
  return (
    <Page title={name} actions={actions}>
      <Loaded query={useGet("/mcp/servers/{name}", params)}>
        {(server) => (
          <div className="beside">
            <div className="stack roomy">
              <Failure error={server.problem} />
              {server.tools?.some((tool) => tool.state !== "accepted") && <Changes server={server} />}
              <Tools server={server} />
            </div>
            <div className="stack roomy">
              <Section title="Server">
                <div className="card padded">
                  <Facts
                    of={{
                      Status: <ServerStatus of={server} />,
                      Reach: <Network of={server} />,
                      Transport: server.transport,
                      Runs: server.runs && <code>{server.runs}</code>,
                    }}
                  />
                </div>
              </Section>
              <InWorkspace>
                {(workspace, picker) => <ServerGrants name={name} workspace={workspace!} picker={picker} />}
              </InWorkspace>
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
