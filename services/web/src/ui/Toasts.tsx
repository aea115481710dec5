import { create } from "zustand";
import type { Tone } from "./Badge";
import { sentence } from "./format";
import { Notice } from "./States";

type Toast = { id: number; text: string; tone: Tone };

const useToasts = create<{ shown: Toast[] }>(() => ({ shown: [] }));
let made = 0;

export function toast(text: string, tone: Tone = "good") {
  const id = made++;
  useToasts.setState(({ shown }) => ({ shown: [...shown.slice(-3), { id, text: sentence(text), tone }] }));
  const remove = () => useToasts.setState(({ shown }) => ({ shown: shown.filter((other) => other.id !== id) }));
  setTimeout(remove, tone === "good" ? 3000 : 9000);
  // Showing it again puts it above any open dialog.
  const layer = document.getElementById("toasts");
  layer?.hidePopover();
  layer?.showPopover();
}

export function Toasts() {
  return (
    <div id="toasts" popover="manual" role="status">
      {useToasts().shown.map(({ id, text, tone }) => (
        <Notice key={id} tone={tone}>
          {text}
        </Notice>
      ))}
    </div>
  );
}
