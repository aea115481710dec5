import type { Schemas } from "@/api";
import { textOf } from "@/ui";

export type GearFile = Schemas["GearFile"];
export type Runtime = Schemas["Gear"]["runtime"];

export const STARTERS: Record<Runtime, GearFile[]> = {
  python: [
    {
      path: "main.py",
      content: 'import json\nimport sys\n\narguments = json.load(sys.stdin)\nprint(len(arguments["text"].split()))\n',
    },
  ],
  node: [
    {
      path: "main.js",
      content:
        'const { text } = JSON.parse(require("fs").readFileSync(0, "utf8"));\nconsole.log(text.split(/\\s+/).length);\n',
    },
  ],
  bash: [{ path: "main.sh", content: "wc -c\n" }],
  binary: [],
};

export const STARTER_SCHEMA = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };

const RUNTIMES: Record<string, Runtime> = { py: "python", js: "node", cjs: "node", mjs: "node", sh: "bash" };

export const runtimeOf = (file: GearFile) =>
  RUNTIMES[file.path.split(".").at(-1)!] ?? (file.encoding === "base64" ? "binary" : undefined);

export const entryIn = (files: GearFile[]) => files.find(({ path }) => /^main(\.\w+)?$/.test(path)) ?? files[0];

export const base64Of = (blob: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^data:[^,]*,?/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

// Everyone who is signed in can read a gear's files, so a folder's dotfiles and keys stay behind.
const PRIVATE = /(^|\/)(\.|__pycache__\/|id_(rsa|dsa|ecdsa|ed25519))|\.(env|pem|key|p12|pfx|jks|ppk)$/i;

export async function uploaded(picked: File[]) {
  const pathOf = (file: File) => file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name;
  const taken = picked.filter((file) => !file.webkitRelativePath || !PRIVATE.test(pathOf(file)));
  const files = await Promise.all(
    taken.map(async (file): Promise<GearFile> => {
      const text = await textOf(file).catch(() => undefined);
      return text === undefined || text.includes("\0")
        ? { path: pathOf(file), content: await base64Of(file), encoding: "base64" }
        : { path: pathOf(file), content: text };
    }),
  );
  return { files, leftOut: picked.length - taken.length };
}
