import {
  ChevronDown,
  ChevronRight,
  Download,
  File,
  FilePlus,
  FolderOpen,
  FolderPlus,
  Pencil,
  RefreshCw,
  Trash2,
  Upload,
} from "lucide-react";
import { useState } from "react";
import { refresh, type Schemas, useList } from "@/api";
import { bytes, Empty, IconButton, Loaded, Menu, type MenuItem, More, useParam } from "@/ui";
import { useWorkspace } from "../current";
import { downloadUrl, fileCommands } from "./commands";
import { openFile } from "./drafts";
import "./files.css";

type Entry = Schemas["FileEntry"];

const isFolder = (entry: Entry) => entry.kind === "folder";

function additions(workspace: string, folder: string) {
  const { newFile, newFolder, upload } = fileCommands(workspace);
  return [
    { label: "New file", icon: FilePlus, run: () => newFile(folder) },
    { label: "New folder", icon: FolderPlus, run: () => newFolder(folder) },
    { label: "Upload", icon: Upload, run: () => upload(folder) },
  ];
}

function Item({ entry, depth }: { entry: Entry; depth: number }) {
  const { id, mayWork } = useWorkspace();
  const [current] = useParam("file");
  const { path, name } = entry;
  const [open, setOpen] = useState(current.startsWith(`${path}/`));
  const folder = isFolder(entry);
  const Icon = folder ? (open ? ChevronDown : ChevronRight) : File;
  const items: MenuItem[] = [
    ...(folder && mayWork ? additions(id, path) : []),
    !folder && {
      label: "Download",
      icon: Download,
      run: () => Object.assign(document.createElement("a"), { href: downloadUrl(id, path), download: name }).click(),
    },
    mayWork && { label: "Rename or move", icon: Pencil, run: () => fileCommands(id).rename(path) },
    mayWork && { label: "Delete", icon: Trash2, danger: true, run: () => fileCommands(id).remove(path, folder) },
  ];
  return (
    <li>
      <div className="file" data-current={path === current || undefined}>
        <button
          type="button"
          style={{ paddingLeft: 12 + depth * 14 }}
          title={folder ? path : `${path} · ${bytes(entry.size)}`}
          aria-expanded={folder ? open : undefined}
          onClick={() => (folder ? setOpen(!open) : openFile(path))}
        >
          <Icon className="muted" />
          <span className="clip">{name}</span>
        </button>
        {items.some(Boolean) && <Menu label={`Actions for ${name}`} items={items} />}
      </div>
      {folder && open && <Folder path={path} depth={depth + 1} />}
    </li>
  );
}

function Folder({ path, depth }: { path: string; depth: number }) {
  const list = useList(
    "/workspaces/{workspace}/files",
    { path: useWorkspace().path, query: { path, limit: 300 } },
    { refetchInterval: 10_000 },
  );
  if (list.data?.length === 0)
    return depth ? (
      <small style={{ paddingLeft: 34 + depth * 14 }}>Empty</small>
    ) : (
      <Empty icon={FolderOpen} title="No files yet">
        Add some, or ask an agent to.
      </Empty>
    );
  if (depth && list.isPending) return null;
  return (
    <Loaded query={list}>
      {(entries) => (
        <>
          <ul>
            {entries
              .toSorted((a, b) => Number(isFolder(b)) - Number(isFolder(a)))
              .map((entry) => (
                <Item key={entry.path} entry={entry} depth={depth} />
              ))}
          </ul>
          <More list={list} />
        </>
      )}
    </Loaded>
  );
}

export default function Files() {
  const { id, root, name, mayWork } = useWorkspace();
  return (
    <>
      <div className="toolbar">
        <small className="grow clip" title={root ?? undefined}>
          {root?.split("/").at(-1) ?? name}
        </small>
        {mayWork &&
          additions(id, ".").map(({ label, icon, run }) => (
            <IconButton key={label} label={label} icon={icon} onClick={run} />
          ))}
        <IconButton icon={RefreshCw} label="Refresh the files" onClick={() => refresh(/\/files/)} />
      </div>
      <div className="scroll">
        <Folder path="." depth={0} />
      </div>
    </>
  );
}
