import type { ReactNode } from "react";
import type { List } from "@/api";
import { Button } from "./Button";
import { Loaded } from "./States";

export type Column<T> = {
  title: string;
  cell: (row: T) => ReactNode;
  /** A figure aligns right; `wide` takes the spare room and clips; `actions` hides its title. */
  kind?: "figure" | "wide" | "actions";
};

type Props<T> = { label: string; rows: T[] | List<T>; columns: Column<T>[]; empty: ReactNode };

export function More({ list }: { list: List<unknown> }) {
  if (!list.hasNextPage) return null;
  return (
    <Button tone="quiet" className="more" onClick={() => list.fetchNextPage()}>
      Show more
    </Button>
  );
}

/** `rows` is an array, or a list from `useList`, which brings loading, errors and paging. */
export function Table<T>({ label, rows, columns, empty }: Props<T>) {
  if (!Array.isArray(rows))
    return (
      <>
        <Loaded query={rows}>{(items) => <Table {...{ label, columns, empty }} rows={items} />}</Loaded>
        <More list={rows} />
      </>
    );
  if (!rows.length) return <div className="card">{empty}</div>;
  return (
    <div className="card table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} className="label" data-kind={kind}>
                <span className={kind === "actions" ? "unseen" : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, n) => (
            <tr key={String((row as { id?: unknown }).id ?? n)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} data-kind={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
