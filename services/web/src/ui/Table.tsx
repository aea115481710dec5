import { type ReactNode, useState } from "react";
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

const AT_ONCE = 100; // Rows.

const ShowMore = ({ onClick }: { onClick: () => unknown }) => (
  <Button tone="quiet" className="more" onClick={onClick}>
    Show more
  </Button>
);

export const More = ({ list }: { list: List<unknown> }) =>
  list.hasNextPage && <ShowMore onClick={() => list.fetchNextPage()} />;

/** `rows` is an array, or a list from `useList`, which brings loading, errors and paging. */
export function Table<T>({ rows, ...rest }: Props<T>) {
  const [most, setMost] = useState(AT_ONCE);
  const list = Array.isArray(rows) ? undefined : rows;
  const query = Array.isArray(rows) ? { data: rows, error: null } : rows;
  const hidden = (query.data?.length ?? 0) > most;
  function more() {
    setMost(most + AT_ONCE);
    return !hidden && list?.fetchNextPage();
  }
  return (
    <>
      <Loaded query={query}>{(items) => <Rows {...rest} rows={items.slice(0, most)} />}</Loaded>
      {(hidden || list?.hasNextPage) && <ShowMore onClick={more} />}
    </>
  );
}

function Rows<T>({ label, rows, columns, empty }: Props<T> & { rows: T[] }) {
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
