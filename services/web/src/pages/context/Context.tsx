import { FileText, Plus } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { api, type Schemas, useGet, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import {
  Button,
  Empty,
  Failure,
  FormDialog,
  Loaded,
  More,
  Notice,
  openDialog,
  Page,
  SelectField,
  setParams,
  TextArea,
  TextField,
  useParam,
  type Values,
} from "@/ui";
import { TextFilter } from "../parts/inputs";
import { allows, InWorkspace, within, type Workspace } from "../parts/scope";
import { Bindings, Document } from "./Document";
import { folderOf, joined, nameIn, readable } from "./paths";

type Branches = Schemas["Branches"];

const open = (path?: string) => setParams({ path, show: undefined, version: undefined });

function Listing({ folder, chosen }: { folder: string; chosen: string }) {
  const list = useList("/context/documents", { query: { folder } });
  return (
    <Loaded query={list}>
      {(documents) => (
        <div className="card picks">
          {[...new Set(documents.map(({ path }) => folderOf(path)))].map((place) => (
            <Fragment key={place}>
              <h3 title={place}>{readable(place)}/</h3>
              {documents
                .filter(({ path }) => folderOf(path) === place)
                .map(({ path }) => (
                  <button
                    key={path}
                    type="button"
                    className="clip"
                    aria-current={path === chosen}
                    onClick={() => open(path)}
                  >
                    {nameIn(path)}
                  </button>
                ))}
            </Fragment>
          ))}
          {!documents.length && <Empty title="No documents here yet" />}
          <More list={list} />
        </div>
      )}
    </Loaded>
  );
}

function Matches({ folder, query, chosen }: { folder: string; query: string; chosen: string }) {
  return (
    <Loaded query={useGet("/context/search", { query: { query, folder } })}>
      {({ items, truncated }) => (
        <div className="card picks">
          {items.map(({ path, line, text }, n) => (
            <button key={n} type="button" title={path} aria-current={path === chosen} onClick={() => open(path)}>
              <div className="clip">
                {nameIn(path)} {!!line && <span className="figure muted">line {line}</span>}
              </div>
              <small className="clip">{text || readable(path)}</small>
            </button>
          ))}
          {!items.length && <Empty title="No document holds that" />}
          {truncated && <h3>There are more. Narrow the search.</h3>}
        </div>
      )}
    </Loaded>
  );
}

function NewDocument({ branches }: { branches?: Branches }) {
  const places = branches && {
    [branches.shared]: "Every agent in the workspace",
    ...Object.fromEntries(Object.entries(branches.agents).map(([agent, folder]) => [folder, `Only ${agent}`])),
    [branches.folder]: "Only agents that it is attached to",
  };
  async function save(values: Values) {
    const path = joined(values.text("folder"), values.text("path"));
    await api.PUT("/context/document", { body: { path, text: values.raw("text"), if_version: 0 } });
    open(path);
  }
  return (
    <FormDialog wide title="New document" submit="Save" onSubmit={save}>
      <div className="fields">
        <TextField label="Path" name="path" required placeholder={places ? "style.md" : "team/style.md"} />
        {places && <SelectField label="Read by" name="folder" options={places} />}
      </div>
      <TextArea label="Text" name="text" rows={12} />
    </FormDialog>
  );
}

function Browser({ workspace, picker }: { workspace?: Workspace; picker: ReactNode }) {
  const admin = useAdmin();
  const [[path], [query]] = [useParam("path"), useParam("q")];
  const branches = useGet("/workspaces/{workspace}/branches", within(workspace?.name ?? ""), { enabled: !!workspace });
  const folder = workspace ? branches.data?.folder : "";
  const editable = admin || allows(workspace, "mayWork");
  const inside = !path.startsWith("workspaces/") || (!!folder && path.startsWith(folder));
  const holds = (place?: string) => !!place && path.startsWith(joined(place, ""));
  const shared = holds(branches.data?.shared);
  const readers = shared
    ? "Every agent"
    : Object.entries(branches.data?.agents ?? {}).find(([, own]) => holds(own))?.[0];
  return (
    <>
      <div className="row">
        {picker}
        <TextFilter param="q" label="Search paths and text" className="grow" />
        {editable && (
          <Button
            icon={Plus}
            disabled={folder === undefined}
            onClick={() => openDialog(<NewDocument branches={branches.data} />)}
          >
            New document
          </Button>
        )}
      </div>
      <div className="beside browser">
        <Loaded query={{ data: folder, error: branches.error }}>
          {(folder) =>
            query ? <Matches folder={folder} query={query} chosen={path} /> : <Listing folder={folder} chosen={path} />
          }
        </Loaded>
        {path ? (
          <div className="stack roomy">
            <Document path={path} title={readable(path)} editable={editable} onGone={() => open()} />
            {readers && (
              <Notice>
                {readers} reads this, since it is in {shared ? "the shared" : "that agent’s own"} folder.
              </Notice>
            )}
            {!workspace && <small>To attach it to an agent, choose a workspace above.</small>}
            {workspace && inside && !shared && <Bindings path={path} workspace={workspace} picker={null} />}
          </div>
        ) : (
          <div className="card">
            <Empty icon={FileText} title="Choose a document">
              Every agent in a workspace reads its shared folder. Each also has a folder of its own, where it keeps what
              it remembers.
            </Empty>
          </div>
        )}
      </div>
    </>
  );
}

export default function Context() {
  const store = useGet("/context/status").data;
  const kept = store && ` They are kept in ${store.store === "postgres" ? "Postgres" : "Contextverse"}.`;
  return (
    <Page title="Context" lead={`The documents that agents read and remember, with every version.${kept ?? ""}`}>
      <Failure error={store?.problem} />
      <InWorkspace all={useAdmin() && "All documents"}>
        {(workspace, picker) => <Browser workspace={workspace} picker={picker} />}
      </InWorkspace>
    </Page>
  );
}
