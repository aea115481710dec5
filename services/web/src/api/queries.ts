import { QueryCache, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { api, dataOf, Refusal } from "./client";
import type { paths } from "./schema";

type Readable = { [P in keyof paths]: paths[P] extends { get: object } ? P : never }[keyof paths];
type Params<P extends Readable> = paths[P]["get"] extends { parameters: infer T } ? T : never;
export type Reply<P extends Readable> = paths[P]["get"] extends {
  responses: { 200: { content: { "application/json": infer T } } };
}
  ? T
  : never;
type Item<P extends Readable> = Reply<P> extends { items: (infer T)[] } ? T : never;
type Options = { enabled?: boolean; refetchInterval?: number | false; staleTime?: number };

export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always", // A laptop with no network still reaches its own server.
      staleTime: 1000,
      retry: (failures, error) => failures < 2 && error instanceof Refusal && [0, 503].includes(error.status),
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof Refusal && error.status === 401) cache.setQueryData(["session"], null);
    },
  }),
});

/** Reads again what is on screen: all of it, or the paths that match. */
export const refresh = (matching = /^\//) =>
  cache.invalidateQueries({ predicate: ({ queryKey }) => matching.test(String(queryKey[0])) });

const read = <T>(path: string, params: unknown) => dataOf<T>(api.GET(path as never, { params } as never));

export function useGet<P extends Readable>(path: P, params?: Params<P>, options?: Options) {
  return useQuery({ queryKey: [path, params], queryFn: () => read<Reply<P>>(path, params), ...options });
}

/** A list that pages. `items` holds the pages read so far. */
export function useList<P extends Readable>(path: P, params?: Params<P>, options?: Options) {
  const given = (params ?? {}) as { query?: object };
  const query = useInfiniteQuery({
    queryKey: [path, params, "pages"],
    queryFn: ({ pageParam: cursor }) =>
      read<{ items: Item<P>[]; next?: string | null }>(path, { ...given, query: { ...given.query, cursor } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    ...options,
  });
  const items = useMemo(() => query.data?.pages.flatMap((page) => page.items) ?? [], [query.data]);
  const { error, isPending, isFetchingNextPage, hasNextPage, fetchNextPage } = query;
  return { items, data: query.data && items, error, isPending, isFetchingNextPage, hasNextPage, fetchNextPage };
}

const LARGEST_PAGE = 1000;

/** Reads a list to its end, for a choice that must offer all of it. */
export function useWhole<P extends Readable>(path: P, params?: Params<P>, options?: Options) {
  const given = (params ?? {}) as { query?: object };
  const list = useList(path, { ...given, query: { ...given.query, limit: LARGEST_PAGE } } as Params<P>, options);
  const { hasNextPage, isFetchingNextPage, error, fetchNextPage } = list;
  useEffect(() => {
    if (hasNextPage && !isFetchingNextPage && !error) void fetchNextPage();
  }, [hasNextPage, isFetchingNextPage, error, fetchNextPage]);
  return list;
}

export type List<T> = Omit<ReturnType<typeof useList>, "items" | "data" | "fetchNextPage"> & {
  items: T[];
  data: T[] | undefined;
  fetchNextPage: () => unknown;
};
