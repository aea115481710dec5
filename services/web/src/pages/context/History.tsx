import { Eraser, Undo2 } from "lucide-react";

import { api, dataOf, type Schemas, useGet, useList } from "@/api";
import { act, Button, bytes, Code, confirm, Diff, Loaded, More, Time, useParam } from "@/ui";

function Change({ path, old, version }: { path: string; old: number; version: number }) {
  return (
    <Loaded query={useGet("/context/diff", { query: { path, old, new: version } })}>
      {({ diff }) => <Diff patch={diff} />}
    </Loaded>
  );
}

function Whole({ path, version }: { path: string; version: number }) {
  return (
    <Loaded query={useGet("/context/document", { query: { path, version } })}>
      {({ text }) => <Code code={text} />}
    </Loaded>
  );
}

type Props = { document: Schemas["Document"]; onRestore: false | ((text: string) => void) };

export function History({ document: { path, version: newest }, onRestore }: Props) {
  const list = useList("/context/versions", { query: { path } });
  const [chosen, choose] = useParam("version");
  const version = Number(chosen) || newest;
  const older = list.items.map((row) => row.version).filter((number) => number < version);
  const restore = () =>
    act(
      async () =>
        onRestore &&
        onRestore((await dataOf(api.GET("/context/document", { params: { query: { path, version } } }))).text),
    );
  const erase = () =>
    confirm(`Erase version ${version}?`, "Its text is gone for good. The other versions stay.", "Erase", async () => {
      await api.DELETE("/context/versions/{version}", { params: { path: { version }, query: { path } } });
      choose("");
    });
  return (
    <Loaded query={list}>
      {(versions) => (
        <div className="versions">
          <div className="card picks">
            {versions.map((row) => (
              <button
                key={row.version}
                type="button"
                aria-current={row.version === version}
                onClick={() => choose(String(row.version))}
              >
                Version {row.version}
                <small className="clip">
                  {row.author && `${row.author} · `}
                  <Time at={row.at} /> · {bytes(row.size)}
                </small>
              </button>
            ))}
            <More list={list} />
          </div>
          <div className="stack">
            {older.length ? (
              <Change path={path} old={Math.max(...older)} version={version} />
            ) : (
              <Whole path={path} version={version} />
            )}
            {onRestore && version !== newest && (
              <div className="row end">
                <Button tone="danger" icon={Eraser} onClick={erase}>
                  Erase this version
                </Button>
                <Button icon={Undo2} onClick={restore}>
                  Edit from this version
                </Button>
              </div>
            )}
          </div>
        </div>
      )}
    </Loaded>
  );
}
