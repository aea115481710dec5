export const nameIn = (path: string) => path.split("/").at(-1)!;
export const folderOf = (path: string) => path.split("/").slice(0, -1).join("/");
export const joined = (folder: string, name: string) => (folder ? `${folder.replace(/\/$/, "")}/${name}` : name);

/** Without the ids that keep a renamed workspace's or agent's folder in place. */
export const readable = (path: string) =>
  path.replace(/((?:^workspaces|\/agents)\/[^/]+?)-[0-9a-f-]{8,}(?=\/|$)/g, "$1").replace(/^workspaces\//, "");
