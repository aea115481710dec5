import { useEffect } from "react";
import { create } from "zustand";
import { type Action, ON_MAC } from "@/ui";

export const useOffered = create<Record<string, Action[]>>(() => ({}));

/** Puts a view's actions in the command palette, under a heading, while the view is open. */
export function useCommands(heading: string, actions: Action[]) {
  useEffect(() => {
    useOffered.setState({ [heading]: actions });
    return () => useOffered.setState({ [heading]: [] });
  });
}

/** ⌘ on a Mac and Ctrl elsewhere, with a key. */
export function useShortcut(key: string, run: () => unknown) {
  useEffect(() => {
    function pressed(event: KeyboardEvent) {
      const held = ON_MAC ? event.metaKey : event.ctrlKey;
      if (!held || event.shiftKey || event.altKey || event.key !== key || document.querySelector("dialog[open]"))
        return;
      if (event.ctrlKey && "bks".includes(key) && (event.target as Element).closest(".xterm")) return; // A shell's own.
      event.preventDefault();
      event.stopPropagation();
      run();
    }
    addEventListener("keydown", pressed, true);
    return () => removeEventListener("keydown", pressed, true);
  });
}
