import { FileCode, FolderTree, MessagesSquare, ScanSearch, SquareTerminal, Users, Workflow } from "lucide-react";
import { lazy } from "react";
import Chat from "../chat/Chat";

export const PANELS = {
  chat: { title: "Chat", icon: MessagesSquare, home: "centre", view: Chat },
  blueprint: { title: "Blueprint", icon: Workflow, home: "centre", view: lazy(() => import("../blueprint/Blueprint")) },
  files: { title: "Files", icon: FolderTree, home: "left", view: lazy(() => import("../files/Files")) },
  editor: { title: "Editor", icon: FileCode, home: "centre", view: lazy(() => import("../files/Editor")) },
  terminal: {
    title: "Terminal",
    icon: SquareTerminal,
    home: "bottom",
    view: lazy(() => import("../terminal/Terminal")),
  },
  roster: { title: "Roster", icon: Users, home: "left", view: lazy(() => import("../agents/Roster")) },
  inspector: { title: "Inspector", icon: ScanSearch, home: "right", view: lazy(() => import("../agents/Inspector")) },
} as const;

export type PanelId = keyof typeof PANELS;

export const PANEL_IDS = Object.keys(PANELS) as PanelId[];
