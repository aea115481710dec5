import { useQuery } from "@tanstack/react-query";
import { Binary, FilePlus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas } from "@/api";
import {
  Button,
  bytes,
  CodeEditor,
  Empty,
  Form,
  FormDialog,
  IconButton,
  Loaded,
  NameField,
  navigate,
  openDialog,
  plural,
  Select,
  SelectField,
  TextArea,
  TextField,
  toast,
  type Values,
} from "@/ui";
import { objectIn, PickFiles } from "../parts/inputs";
import { base64Of, entryIn, type GearFile, type Runtime, runtimeOf, STARTER_SCHEMA, STARTERS, uploaded } from "./files";
import type { Gear } from "./Gear";

type Source = { runtime: Runtime; files: GearFile[] };

function Files({ source: { runtime, files }, onChange }: { source: Source; onChange: (source: Source) => void }) {
  const [chosen, choose] = useState<string>();
  const open = files.find(({ path }) => path === chosen) ?? entryIn(files);
  const setFiles = (next: GearFile[]) => onChange({ runtime, files: next });
  async function upload(picked: File[]) {
    const { files: added, leftOut } = await uploaded(picked);
    if (leftOut) toast(`Left out ${plural(leftOut, "hidden file")}`);
    if (!added.length) return;
    if (files === STARTERS[runtime]) return onChange({ runtime: runtimeOf(entryIn(added)!) ?? runtime, files: added });
    setFiles([...files.filter((file) => !added.some(({ path }) => path === file.path)), ...added]);
    choose(added[0]!.path);
  }
  function add(values: Values) {
    const path = values.text("path");
    if (!files.some((file) => file.path === path)) setFiles([...files, { path, content: "" }]);
    choose(path);
  }
  const adding = (
    <FormDialog title="Add a file" submit="Add" onSubmit={add}>
      <TextField label="Path" name="path" required />
    </FormDialog>
  );
  return (
    <div className="stack">
      <div className="row">
        {open && (
          <Select
            aria-label="File"
            options={files.map(({ path }) => path)}
            value={open.path}
            onChange={(e) => choose(e.target.value)}
          />
        )}
        <IconButton icon={FilePlus} label="Add a file" onClick={() => openDialog(adding)} />
        {open && (
          <IconButton
            icon={Trash2}
            label="Remove this file"
            onClick={() => setFiles(files.filter((file) => file !== open))}
          />
        )}
        <span className="grow" />
        <PickFiles multiple label="Upload files" onPick={upload} />
        <PickFiles folder label="Upload a folder" onPick={upload} />
      </div>
      {open && open.encoding !== "base64" ? (
        <CodeEditor
          key={open.path}
          label="Code"
          language={open.path}
          height="540px"
          value={open.content}
          onChange={(content) => setFiles(files.map((file) => (file === open ? { ...file, content } : file)))}
        />
      ) : (
        <div className="card">
          <Empty icon={Binary} title={open ? open.path : "No files yet"}>
            {open ? `${bytes(Math.floor(open.content.length * 0.75))}, not text.` : "Upload a program, or add a file."}
          </Empty>
        </div>
      )}
    </div>
  );
}

/** With `from`, it saves a new version of that gear. */
export function GearForm({ from, files }: { from?: Schemas["GearReview"]; files?: GearFile[] }) {
  const [source, setSource] = useState<Source>({ runtime: from?.runtime ?? "python", files: files ?? STARTERS.python });
  const paths = source.files.map(({ path }) => path);
  const entry = from && paths.includes(from.entry) ? from.entry : entryIn(source.files)?.path;
  const setRuntime = (runtime: Runtime) =>
    setSource({ runtime, files: source.files === STARTERS[source.runtime] ? STARTERS[runtime] : source.files });
  async function save(values: Values) {
    const body = {
      ...source,
      description: values.text("description"),
      entry: values.optional("entry"),
      schema: objectIn(values.raw("schema"), "The schema"),
      tags: values
        .text("tags")
        .split(/\s*,\s*/)
        .filter(Boolean),
      timeout: values.number("timeout"),
    };
    const gear = await dataOf(
      from
        ? api.POST("/gears/{gear}/versions", { params: { path: { gear: from.name } }, body })
        : api.POST("/gears", { body: { ...body, name: values.text("name") } }),
    );
    navigate(`/gears/${gear.name}?version=${gear.version}`);
  }
  const cancel = <Button onClick={() => navigate(`/gears${from ? `/${from.name}` : ""}`)}>Cancel</Button>;
  return (
    <Form submit="Save for review" onSubmit={save} actions={cancel}>
      <div className="beside">
        <Files source={source} onChange={setSource} />
        <div className="card padded stack">
          {!from && <NameField />}
          <TextArea
            label="Description"
            name="description"
            rows={2}
            required
            defaultValue={from?.description}
            hint="Agents choose a gear by this."
          />
          <div className="fields">
            <SelectField
              label="Runtime"
              options={Object.keys(STARTERS)}
              value={source.runtime}
              onChange={(e) => setRuntime(e.target.value as Runtime)}
            />
            <SelectField key={entry} label="Entry" name="entry" options={paths} defaultValue={entry} />
          </div>
          <TextArea
            label="Arguments, as JSON Schema"
            name="schema"
            rows={11}
            className="mono"
            spellCheck={false}
            defaultValue={JSON.stringify(from?.schema ?? STARTER_SCHEMA, null, 2)}
          />
          <div className="fields">
            <TextField label="Tags" name="tags" placeholder="text, reports" defaultValue={from?.tags.join(", ")} />
            {!from && <TextField label="Timeout in seconds" name="timeout" type="number" step="any" placeholder="60" />}
          </div>
        </div>
      </div>
    </Form>
  );
}

async function latest({ name: gear, version }: Gear) {
  const path = { gear, version };
  const from = await dataOf(api.GET("/gears/{gear}/versions/{version}", { params: { path } }));
  const files = from.files.map(async (file): Promise<GearFile> => {
    if (file.content !== null) return { path: file.path, content: file.content };
    const params = { path, query: { path: file.path } };
    const blob = await dataOf(api.GET("/gears/{gear}/versions/{version}/file", { params, parseAs: "blob" }));
    return { path: file.path, content: await base64Of(blob), encoding: "base64" };
  });
  return { from, files: await Promise.all(files) };
}

export function Revise({ gear: current }: { gear: Gear }) {
  const [gear] = useState(current);
  const query = useQuery({ queryKey: ["source", gear.digest], queryFn: () => latest(gear), staleTime: Infinity });
  return <Loaded query={query}>{(source) => <GearForm {...source} />}</Loaded>;
}
