import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { socketUrl } from "@/api";
import { useAppearance } from "@/appearance/settings";

const TOKENS = {
  foreground: "ink",
  cursor: "accent",
  cursorAccent: "surface",
  red: "bad",
  green: "good",
  yellow: "warn",
  blue: "blue",
  magenta: "violet",
  cyan: "accent",
};

/** xterm reads only sRGB, so each token is painted on a pixel and read back. */
function theme(): ITheme {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;
  function colour(token: string) {
    pixel.fillStyle = getComputedStyle(document.documentElement).getPropertyValue(`--${token}`);
    pixel.fillRect(0, 0, 1, 1);
    return `#${[...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((part) => part.toString(16).padStart(2, "0")).join("")}`;
  }
  const colours = Object.fromEntries(Object.entries(TOKENS).map(([name, token]) => [name, colour(token)]));
  return { ...colours, background: colour("surface"), selectionBackground: `${colour("accent")}55` };
}

/** Shows a terminal in an element until the returned function is called. `onEnd` gets why it ended. */
export function attach(parent: HTMLElement, path: string, onEnd: (why: string) => void) {
  const fontFamily = getComputedStyle(parent).getPropertyValue("--mono");
  const screen = new Terminal({
    fontFamily,
    fontSize: 12.5,
    lineHeight: 1.2,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    theme: theme(),
  });
  const fit = new FitAddon();
  screen.loadAddon(fit);
  screen.open(parent);
  let socket: WebSocket;
  let timer: number | undefined;
  let over = false;
  let replaying = false;

  const send = (data: string | Uint8Array) => socket.readyState === WebSocket.OPEN && socket.send(data);
  const sendSize = () => send(JSON.stringify({ type: "resize", rows: screen.rows, columns: screen.cols }));

  function end(why: string) {
    over = true;
    onEnd(why);
  }

  function connect() {
    let first = true;
    socket = new WebSocket(socketUrl(path));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      if (over) return socket.close();
      screen.reset();
      sendSize();
    };
    socket.onmessage = ({ data }) => {
      if (over) return;
      if (typeof data === "string") {
        const { status, reason } = JSON.parse(data);
        return end(reason ?? `The shell ended with status ${status}.`);
      }
      // The first frame is the scrollback. The questions that programs asked in it must not be answered again.
      replaying ||= first;
      screen.write(new Uint8Array(data), first ? () => (replaying = false) : undefined);
      first = false;
    };
    socket.onclose = ({ code, reason }) => {
      if (over) return;
      if (code >= 4400 && code < 4429) end(reason);
      else timer = window.setTimeout(connect, 1500);
    };
  }

  screen.onData((keys) => (replaying && keys.startsWith("\x1b")) || send(new TextEncoder().encode(keys)));
  screen.onBinary((bytes) => send(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  screen.onResize(sendSize);
  const sizes = new ResizeObserver(() => parent.clientHeight > 30 && fit.fit());
  sizes.observe(parent);
  const unsubscribe = useAppearance.subscribe(() => (screen.options.theme = theme()));
  if (document.activeElement === document.body) screen.focus();
  connect();
  return () => {
    over = true;
    clearTimeout(timer);
    unsubscribe();
    sizes.disconnect();
    if (socket.readyState === WebSocket.OPEN) socket.close();
    screen.dispose();
  };
}
