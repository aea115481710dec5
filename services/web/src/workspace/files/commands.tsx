/** What a person can do to a workspace's files. */
import { API, api, Refusal } from "@/api";
import { act, confirm, FormDialog, openDialog, pickFiles, TextField } from "@/ui";
import { moveOpenFiles, openFile } from "./drafts";

export const downloadUrl = (workspace: string, path: string) =>
  `${API}/workspaces/${workspace}/files/bytes?${new URLSearchParams({ path })}`;

function askPath(title: string, submit: string, start: string, work: (path: string) => Promise<unknown>) {
  openDialog(
    <FormDialog title={title} submit={submit} onSubmit={(form) => work(form.text("path"))}>
      <TextField label="Path" name="path" className="mono" defaultValue={start} required />
    </FormDialog>,
  );
}

export function fileCommands(workspace: string) {
  const params = { path: { workspace } };
  const within = (folder: string) => (folder === "." ? "" : `${folder}/`);

  async function send(file: File, path: string, overwrite: boolean) {
    try {
      await api.PUT("/workspaces/{workspace}/files/bytes", {
        params: { ...params, query: { path, overwrite } },
        body: file as never,
        bodySerializer: () => file,
        headers: { "Content-Type": "application/octet-stream" },
      });
    } catch (error) {
      if (overwrite || !(error instanceof Refusal) || error.status !== 409) throw error;
      confirm(`Replace ${path}?`, `It was not uploaded: ${error.message}`, "Replace", () => send(file, path, true));
    }
  }

  return {
    newFile: (folder: string) =>
      askPath("New file", "Create", within(folder), async (path) => {
        await api.PUT("/workspaces/{workspace}/files/text", {
          params: { ...params, query: { path } },
          body: { text: "" },
        });
        openFile(path);
      }),
    newFolder: (folder: string) =>
      askPath("New folder", "Create", within(folder), (path) =>
        api.POST("/workspaces/{workspace}/files/folders", { params, body: { path } }),
      ),
    rename: (path: string) =>
      askPath(`Rename or move ${path}`, "Rename", path, async (to) => {
        await api.POST("/workspaces/{workspace}/files/rename", { params, body: { path, to } });
        moveOpenFiles(workspace, path, to);
      }),
    remove: (path: string, recursive: boolean) =>
      confirm(
        `Delete ${path}?`,
        recursive ? "The folder and all that is in it will be deleted." : "The file will be deleted.",
        "Delete",
        async () => {
          await api.DELETE("/workspaces/{workspace}/files", { params: { ...params, query: { path, recursive } } });
          moveOpenFiles(workspace, path);
        },
      ),
    upload(folder: string) {
      async function sendAll(files: File[]) {
        for (const file of files) await act(() => send(file, within(folder) + file.name, false));
      }
      pickFiles(sendAll, { multiple: true });
    },
  };
}
