import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

export const GROUPS = ["Work", "Library", "Govern", "Settings"] as const;

/** What each `pages/<name>/page.ts` exports as its default. */
export type PageDefinition = {
  /** A wouter pattern, such as `/gears/:name?`. Its link in the menu is the part before any parameter. */
  route: string;
  label: string;
  icon: LucideIcon;
  /** With no group, the page is not in the menu. */
  group?: (typeof GROUPS)[number];
  order?: number;
  /** Shown beside the label in the menu. */
  badge?: ComponentType;
  view: ComponentType;
};

const found = import.meta.glob<PageDefinition>("../pages/*/page.{ts,tsx}", { eager: true, import: "default" });

export const PAGES = Object.values(found).sort((a, b) => (a.order ?? 50) - (b.order ?? 50));

export const linkOf = (page: PageDefinition) => page.route.replace(/\/[:*].*/, "");

export const MENU = PAGES.filter((page) => page.group);
