import { Check, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { API, api, type Schemas, useGet, useWhole } from "@/api";
import { useAdmin } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  bytes,
  Code,
  Diff,
  Facts,
  Link,
  Loaded,
  Notice,
  Section,
  Segmented,
  Time,
  visible,
} from "@/ui";
import { Digest } from "../parts/figures";
import { Grants } from "../parts/Grants";
import { allows, InWorkspace, within, type Workspace } from "../parts/scope";
import { DryRun } from "./DryRun";
import type { Gear } from "./Gear";
import { rollBack, VersionState } from "./History";

type Version = Schemas["GearReview"];
type Shown = Schemas["ShownFile"];

const fileUrl = ({ name, version }: Version, path: string) =>
  `${API}/gears/${name}/versions/${version}/file?${new URLSearchParams({ path })}`;

/** All that the digest covers besides the files. */
const manifestOf = ({ description, runtime, entry, tags, schema }: Version) =>
  `${visible(JSON.stringify({ description, runtime, entry, tags, schema }, null, 2))}\n`;

function FileView({ of, file, before, compare }: { of: Version; file?: Shown; before?: Shown; compare: boolean }) {
  const { path, size, sha256, content } = (file ?? before)!;
  const change = !file ? "removed" : !before ? "added" : "changed";
  return (
    <div className="stack tight">
      <div className="row">
        <code>{visible(path)}</code>
        {path === of.entry && <Badge>entry</Badge>}
        {compare && <Badge tone={change === "removed" ? "bad" : "warn"}>{change}</Badge>}
        <span className="grow" />
        <span className="figure muted">{bytes(size)}</span>
        {file && (
          <a href={fileUrl(of, path)} download={path.split("/").at(-1)}>
            Download
          </a>
        )}
      </div>
      {content === null ? (
        <Notice tone="warn">
          This file cannot be read here. Its SHA-256 is <code>{sha256}</code>.
        </Notice>
      ) : compare ? (
        <Diff before={visible(before?.content ?? "")} after={visible(file?.content ?? "")} />
      ) : (
        <Code code={visible(content)} language={path} />
      )}
    </div>
  );
}

function Source({ version, approved }: { version: Version; approved?: Version }) {
  const [view, setView] = useState<"changes" | "all">("changes");
  const base = view === "changes" ? approved : undefined;
  const find = (of: Version | undefined, path: string) => of?.files.find((file) => file.path === path);
  const paths = [...new Set([version.entry, ...[...version.files, ...(base?.files ?? [])].map((file) => file.path)])];
  const shown = paths.filter((path) => find(version, path)?.sha256 !== find(base, path)?.sha256);
  const views = approved && { changes: `Changes from v${approved.version}`, all: "All the code" };
  return (
    <Section title="Code" actions={views && <Segmented label="View" value={view} onChange={setView} options={views} />}>
      <div className="card ruled uncapped">
        {shown.map((path) => (
          <FileView key={path} of={version} file={find(version, path)} before={find(base, path)} compare={!!base} />
        ))}
        {!shown.length && <p className="muted">No file has changed.</p>}
        <div className="stack tight">
          <span className="label">Description and arguments</span>
          {base ? (
            <Diff before={manifestOf(base)} after={manifestOf(version)} />
          ) : (
            <Code language="json" code={manifestOf(version)} />
          )}
        </div>
      </div>
    </Section>
  );
}

function Verdict({ gear, version }: { gear: Gear; version: Version }) {
  const admin = useAdmin();
  const approve = () =>
    act(
      () =>
        api.POST("/gears/{gear}/approve", { params: { path: { gear: gear.name } }, body: { digest: version.digest } }),
      `Version ${version.version} is in service`,
    );
  const waits = version.state === "pending" && version.version === gear.version;
  return (
    <Section title={`Version ${version.version}`}>
      <div className="card padded stack">
        <Facts
          of={{
            State: <VersionState of={version} />,
            Digest: <Digest value={version.digest} />,
            Written: (
              <>
                <Time at={version.created_at} /> by {version.agent_id ? "an agent" : "a person"}
              </>
            ),
            Approved: version.approved_at && <Time at={version.approved_at} />,
            Timeout: `${gear.timeout} s`,
          }}
        />
        {waits && !admin && <p className="muted">An admin must approve it before agents can use it.</p>}
        {waits && admin && (
          <Button tone="primary" icon={Check} onClick={approve}>
            Approve version {version.version}
          </Button>
        )}
        {admin && version.state === "approved_before" && (
          <Button icon={Undo2} onClick={() => rollBack(gear, version.version)}>
            Roll back to this version
          </Button>
        )}
      </div>
    </Section>
  );
}

function GearGrants({ gear, workspace, picker }: { gear: string; workspace: Workspace; picker: ReactNode }) {
  const params = within(workspace.name);
  const { items } = useWhole("/workspaces/{workspace}/gears", params);
  const may = allows(workspace, "mayWork");
  return (
    <Grants
      title="Granted to"
      verb="Grant"
      workspace={workspace.name}
      picker={picker}
      holders={items.filter((grant) => grant.gear === gear).map((grant) => grant.agent)}
      grant={may && ((agent) => api.POST("/workspaces/{workspace}/gears", { params, body: { gear, agent } }))}
      revoke={
        may &&
        ((agent) =>
          api.DELETE("/workspaces/{workspace}/gears/{gear}", {
            params: { path: { ...params.path, gear }, query: { agent } },
          }))
      }
    />
  );
}

const useVersion = (gear: Gear, version: number | null) =>
  useGet("/gears/{gear}/versions/{version}", { path: { gear: gear.name, version: version! } }, { enabled: !!version });

export function Review({ gear, version: number }: { gear: Gear; version: number }) {
  const query = useVersion(gear, number);
  const other = gear.approved_version === number ? null : gear.approved_version;
  const approved = useVersion(gear, other);
  return (
    <Loaded query={other && !approved.data ? approved : query}>
      {(version) => (
        <>
          {gear.version > number && (
            <Notice tone="warn">
              This is not the newest version.{" "}
              <Link href={`/gears/${gear.name}?version=${gear.version}`}>Read version {gear.version}</Link>
            </Notice>
          )}
          <div className="beside">
            <Source version={version} approved={approved.data} />
            <div className="stack roomy">
              <Verdict gear={gear} version={version} />
              <InWorkspace right="mayWork" first={gear.workspace}>
                {(workspace, picker) => (
                  <>
                    <DryRun version={version} workspace={workspace!.name} picker={picker} />
                    <GearGrants gear={gear.name} workspace={workspace!} picker={picker} />
                  </>
                )}
              </InWorkspace>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
