import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";
import { IconButton } from "./Button";

export type Action = { label: string; icon?: LucideIcon; keys?: string; danger?: boolean; run: () => unknown };

/** A string is a heading. False is skipped, so that an item can be conditional. */
export type MenuItem = Action | string | false | undefined;

type Props = { label: string; items: MenuItem[]; align?: "start" | "end"; children?: ReactElement };

export function Menu({ label, items, align = "end", children }: Props) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>{children ?? <IconButton icon={Ellipsis} label={label} />}</Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="menu" align={align} sideOffset={4} collisionPadding={8} aria-label={label}>
          {items.map((item, n) =>
            typeof item === "string" ? (
              <Dropdown.Label key={n} className="label">
                {item}
              </Dropdown.Label>
            ) : (
              item && (
                // The action waits until the menu has given the focus back, in case it opens a dialog.
                <Dropdown.Item
                  key={n}
                  data-tone={item.danger ? "bad" : undefined}
                  onSelect={() => setTimeout(item.run)}
                >
                  {item.icon && <item.icon />}
                  <span className="clip">{item.label}</span>
                  {item.keys && <kbd>{item.keys}</kbd>}
                </Dropdown.Item>
              )
            ),
          )}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}
