import { KeyRound } from "lucide-react";
import { API } from "@/api";
import { Button, Code, Facts, openDialog, Page, Tabs, useParam } from "@/ui";
import { TokenForm } from "../account/Tokens";
import { InWorkspace } from "../parts/scope";

const { origin } = location;

const doorsOf = (workspace: string) => ({
  openai: {
    about:
      "To a program that speaks OpenAI’s chat API, a workspace is a model. A run that waits for approval says so, with a link.",
    settings: { "Base URL": `${origin}/v1`, Model: workspace, "API key": "your token" },
    language: "python",
    example: `import os

from openai import OpenAI

client = OpenAI(base_url="${origin}/v1", api_key=os.environ["COGWARD_TOKEN"])
reply = client.chat.completions.create(
    model="${workspace}",
    messages=[{"role": "user", "content": "What changed this week?"}],
)
print(reply.choices[0].message.content)`,
  },
  mcp: {
    about:
      "An editor’s agent gets this workspace’s granted tools and approved gears. Policy decides each call, and those that need a person come to the inbox.",
    settings: {
      URL: `${origin}/mcp/${workspace}`,
      Transport: "streamable HTTP",
      Header: "Authorization: Bearer TOKEN",
    },
    language: "json",
    example: JSON.stringify(
      {
        mcpServers: {
          cogward: { type: "http", url: `${origin}/mcp/${workspace}`, headers: { Authorization: "Bearer TOKEN" } },
        },
      },
      null,
      2,
    ),
  },
  http: {
    about: "All that these pages do goes through the public API.",
    settings: { "Base URL": `${origin}${API}`, OpenAPI: `${origin}${API}/openapi.json` },
    language: "sh",
    example: `curl "${origin}${API}/workspaces/${workspace}/runs?wait=60" \\
  -H "Authorization: Bearer $COGWARD_TOKEN" \\
  -H "Content-Type: application/json" \\
  -d '{"input": "What changed this week?"}'`,
  },
  cli: {
    about: "The command line and the terminal UI work from any machine that can reach this one.",
    settings: { COGWARD_URL: origin, COGWARD_TOKEN: "your token" },
    language: "sh",
    example: `export COGWARD_URL=${origin}\nexport COGWARD_TOKEN=TOKEN\ncogward run -w ${workspace} "What changed this week?"`,
  },
});

const DOORS = { openai: "OpenAI clients", mcp: "MCP clients", http: "HTTP", cli: "Command line" };

function Door({ workspace }: { workspace: string }) {
  const [show, setShow] = useParam<keyof typeof DOORS>("show", "openai");
  const doors = doorsOf(workspace);
  const { about, settings, language, example } = doors[show] ?? doors.openai;
  return (
    <>
      <Tabs label="Client" value={show} onChange={setShow} options={DOORS} />
      <div className="card padded stack secret">
        <p>{about}</p>
        <Facts
          of={Object.fromEntries(
            Object.entries(settings).map(([name, value]) => [name, <code key={name}>{value}</code>]),
          )}
        />
        <Code language={language} code={example} />
      </div>
    </>
  );
}

export default function Connect() {
  return (
    <Page
      title="Connect"
      lead="Other programs can work in a workspace, under the same tokens, policy, budgets and audit."
    >
      <InWorkspace right="mayWork">
        {(workspace, picker) => (
          <div className="stack">
            <div className="row">
              {picker}
              <Button
                tone="primary"
                icon={KeyRound}
                onClick={() => openDialog(<TokenForm workspace={workspace!.name} />)}
              >
                Make a token for it
              </Button>
            </div>
            <Door workspace={workspace!.name} />
          </div>
        )}
      </InWorkspace>
    </Page>
  );
}
