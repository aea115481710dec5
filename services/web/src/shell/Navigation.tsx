import { CircleUser, KeyRound, LogOut, PanelLeft, Search } from "lucide-react";
import { useLocation } from "wouter";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useAppearance } from "@/appearance/settings";
import { act, IconButton, Link, Menu, MODIFIER, navigate, openDialog } from "@/ui";
import { useShortcut } from "./commands";
import { GROUPS, linkOf, MENU } from "./pages";
import Palette from "./Palette";
import { signOut, useMe } from "./session";

/** For each look, whether the menu is a rail. */
const useRail = create(persist(() => ({ instrument: false, canvas: true }), { name: "cogward.rail" }));

export const Mark = () => <span className="mark" aria-hidden />;

export function Navigation() {
  const me = useMe();
  const [here] = useLocation();
  const look = useAppearance((settings) => settings.look);
  const rail = useRail()[look];
  const search = () => openDialog(<Palette />);
  useShortcut("k", search);
  return (
    <nav className="navigation" aria-label="Main" data-rail={rail || undefined}>
      <Link href="/" className="brand" aria-label="Cogward">
        <Mark />
        <span className="name">Cogward</span>
      </Link>
      <button type="button" className="item" title="Search and commands" onClick={search}>
        <Search />
        <span className="name">Search</span>
        <kbd>{MODIFIER}K</kbd>
      </button>
      <div className="groups">
        {GROUPS.filter((group) => MENU.some((page) => page.group === group)).map((group) => (
          <div key={group} role="group" aria-label={group}>
            <div className="label">{group}</div>
            {MENU.filter((page) => page.group === group).map((page) => {
              const link = linkOf(page);
              const current = here === link || here.startsWith(`${link}/`);
              return (
                <Link key={link} href={link} className="item" title={page.label} aria-current={current && "page"}>
                  <page.icon />
                  <span className="name">{page.label}</span>
                  {page.badge && <page.badge />}
                </Link>
              );
            })}
          </div>
        ))}
      </div>
      <footer>
        <Menu
          label="Account"
          items={[
            `${me.name} · ${me.role}`,
            { label: "Password and tokens", icon: KeyRound, run: () => navigate("/account") },
            { label: "Sign out", icon: LogOut, run: () => act(signOut) },
          ]}
        >
          <button type="button" className="item grow" title="Account">
            <CircleUser />
            <span className="name">{me.name}</span>
          </button>
        </Menu>
        <IconButton
          icon={PanelLeft}
          label={rail ? "Widen the menu" : "Narrow the menu"}
          onClick={() => useRail.setState({ [look]: !rail })}
        />
      </footer>
    </nav>
  );
}
