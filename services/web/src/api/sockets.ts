import { API, type Schemas } from "./client";
import { refresh } from "./queries";

export type Frame =
  | { type: "entry"; entry: Schemas["Entry"] }
  | { type: "text"; run_id: string; channel: "tokens" | "stdout" | "stderr"; text: string; reset: boolean }
  | { type: "change"; id: number; event: string }
  | { type: "end" };

export const socketUrl = (path: string) => `${location.origin.replace(/^http/, "ws")}${API}${path}`;

/**
 * Follows a stream until it ends, is refused or the returned function is called.
 * After a break it asks `path` again, so that it can resume from a cursor.
 */
export function follow(path: () => string, onFrame: (frame: Frame) => void, onOpen?: () => void) {
  let socket: WebSocket;
  let timer: number | undefined;
  let failures = 0;
  let over = false;

  function open() {
    socket = new WebSocket(socketUrl(path()));
    socket.onopen = () => {
      failures = 0;
      if (over) socket.close();
      else onOpen?.();
    };
    socket.onmessage = ({ data }) => {
      if (over) return;
      const frame: Frame = JSON.parse(data);
      over = frame.type === "end";
      onFrame(frame);
    };
    socket.onclose = ({ code }) => {
      const refused = code >= 4400 && code < 4429;
      if (over) return;
      if (refused)
        void refresh(); // The views find out why, and say so.
      else timer = window.setTimeout(open, Math.min(10_000, 300 * 2 ** failures++));
    };
  }

  open();
  return () => {
    over = true;
    clearTimeout(timer);
    if (socket.readyState === WebSocket.OPEN) socket.close();
  };
}
