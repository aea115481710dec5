import { FileCode, FileDiff, FileQuestion, WrapText, X } from "lucide-react";
import { useEffect, useState } from "react";
import { api, refresh, type Schemas, useGet } from "@/api";
import { useShortcut } from "@/shell/commands";
import {
  act,
  Button,
  bytes,
  CodeEditor,
  confirm,
  Diff,
  Empty,
  Failure,
  IconButton,
  Loading,
  MODIFIER,
  Notice,
  setParams,
  useParam,
} from "@/ui";
import { show } from "../bench/moves";
import { useWorkspace } from "../current";
import { downloadUrl } from "./commands";
import { draftOf, setDraft, useOpenFiles } from "./drafts";
import "./files.css";

function Text({ path, disk }: { path: string; disk: Schemas["FileText"] & { text: string } }) {
  const { id, mayWork } = useWorkspace();
  const draft = useOpenFiles(id).get(path);
  const [wrap, setWrap] = useState(path.endsWith(".md"));
  const [comparing, setComparing] = useState(false);
  const [saving, setSaving] = useState(false);
  const edit = (text: string) =>
    setDraft(id, path, text === disk.text && !saving ? null : { text, version: draft ? draft.version : disk.version });

  async function save(over = draft?.version) {
    if (!draft || saving) return;
    setSaving(true);
    await act(async () => {
      const params = { path: { workspace: id }, query: { path } };
      const { data } = await api.PUT("/workspaces/{workspace}/files/text", {
        params,
        body: { text: draft.text, version: over },
      });
      await refresh(/\/files\/text/);
      const typedSince = draftOf(id, path);
      if (typedSince)
        setDraft(id, path, typedSince.text === draft.text ? null : { ...typedSince, version: data!.version });
    });
    setSaving(false);
  }
  useShortcut("s", () => save());

  const diffShown = comparing && !!draft;
  return (
    <>
      {draft && !saving && draft.version !== disk.version && (
        <Notice tone="warn">
          <div className="row">
            <span className="grow">This file changed on disk after you began editing.</span>
            <Button onClick={() => setComparing(true)}>Compare</Button>
            <Button tone="danger" onClick={() => save(disk.version)}>
              Save mine over it
            </Button>
          </div>
        </Notice>
      )}
      <div className="sheet" hidden={diffShown}>
        <CodeEditor
          label={`Text of ${path}`}
          value={draft?.text ?? disk.text}
          onChange={edit}
          language={path}
          wrap={wrap}
          readOnly={!mayWork}
          height="100%"
        />
      </div>
      {diffShown && (
        <div className="sheet">
          <Diff before={disk.text} after={draft.text} />
        </div>
      )}
      <footer className="toolbar">
        <small className="grow clip" role="status">
          {draft ? "Unsaved changes" : "Saved"} · <code>{path}</code>
        </small>
        <Button tone="quiet" icon={WrapText} aria-pressed={wrap} onClick={() => setWrap(!wrap)}>
          Wrap
        </Button>
        <Button
          tone="quiet"
          icon={FileDiff}
          aria-pressed={diffShown}
          disabled={!draft}
          onClick={() => setComparing(!diffShown)}
        >
          Changes
        </Button>
        {diffShown && (
          <Button
            tone="quiet"
            onClick={() =>
              confirm("Discard your changes?", `${path} will be as it is on disk.`, "Discard", () =>
                setDraft(id, path, null),
              )
            }
          >
            Discard
          </Button>
        )}
        {mayWork && (
          <Button tone="primary" title={`${MODIFIER}S`} busy={saving} disabled={!draft} onClick={() => void save()}>
            Save
          </Button>
        )}
      </footer>
    </>
  );
}

function OpenFile({ path }: { path: string }) {
  const workspace = useWorkspace();
  const { id } = workspace;
  const { data, error } = useGet("/workspaces/{workspace}/files/text", { path: workspace.path, query: { path } });
  useEffect(() => setDraft(id, path, draftOf(id, path) ?? null), [id, path]);
  if (!data) return error ? <Failure error={error} /> : <Loading />;
  if (data.text != null)
    return (
      <>
        <Failure error={error} />
        <Text path={path} disk={{ ...data, text: data.text }} />
      </>
    );
  return (
    <Empty
      icon={FileQuestion}
      title="This file cannot be edited here"
      action={
        <a className="button" download href={downloadUrl(id, path)}>
          Download {bytes(data.size)}
        </a>
      }
    >
      It is not UTF-8 text, or it is too large.
    </Empty>
  );
}

export default function Editor() {
  const { id } = useWorkspace();
  const files = useOpenFiles(id);
  const [current] = useParam("file");

  function close(path: string) {
    function drop() {
      setDraft(id, path, undefined);
      if (path === current) setParams({ file: [...files.keys()].findLast((other) => other !== path) }, true);
    }
    if (files.get(path)) confirm(`Close ${path}?`, "Its unsaved changes will be lost.", "Close without saving", drop);
    else drop();
  }

  return (
    <>
      {files.size > 0 && (
        <div className="open-files" role="group" aria-label="Open files">
          {[...files].map(([path, draft]) => (
            <div key={path} data-current={path === current || undefined}>
              <button
                type="button"
                title={path}
                aria-pressed={path === current}
                onClick={() => setParams({ file: path })}
              >
                {path.split("/").at(-1)}
                {draft && <span className="dot" data-tone="warn" role="img" aria-label="unsaved" />}
              </button>
              <IconButton icon={X} label={`Close ${path}`} onClick={() => close(path)} />
            </div>
          ))}
        </div>
      )}
      {current ? (
        <OpenFile key={current} path={current} />
      ) : (
        <Empty
          icon={FileCode}
          title="No file is open"
          action={<Button onClick={() => show("files")}>Show the files</Button>}
        />
      )}
    </>
  );
}
