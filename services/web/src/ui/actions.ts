import { messageOf, refresh } from "@/api";
import { toast } from "./Toasts";

/** Does something on the server, then refreshes the screen. A refusal becomes a toast. */
export async function act(work: () => unknown, done?: string) {
  try {
    await work();
    if (done) toast(done);
  } catch (error) {
    toast(messageOf(error), "bad");
  }
  await refresh();
}

export function download(name: string, content: Blob | string) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** Asks for files from the device. */
export function pickFiles(onPick: (files: File[]) => unknown, options: { multiple?: boolean; accept?: string }) {
  const picker = Object.assign(document.createElement("input"), { type: "file", ...options });
  picker.onchange = () => onPick([...picker.files!]);
  picker.click();
}

export async function textOf(file: File) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; save it as UTF-8`);
  }
}

export const copy = (text: string) =>
  navigator.clipboard
    ? navigator.clipboard.writeText(text).then(() => toast("Copied"))
    : toast("Browsers copy only over HTTPS or on localhost; select the text instead", "bad");
