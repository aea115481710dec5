import { useQuery } from "@tanstack/react-query";
import { lazy } from "react";
import { useParams } from "wouter";
import { Refusal, useGet } from "@/api";
import { Failure, Link, Loading, Page } from "@/ui";
import { CurrentWorkspace } from "@/workspace/current";

const Settings = lazy(() => import("@/workspace/Settings"));

const missing = (error: unknown) => error instanceof Refusal && error.status === 404;

export function Workspace() {
  const { name = "", part } = useParams();
  const { data, error } = useGet("/workspaces/{workspace}", { path: { workspace: name } });
  // An open workspace stays open when someone renames it, but not when it is deleted or no longer shared.
  const byId = useGet(
    "/workspaces/{workspace}",
    { path: { workspace: data?.id ?? "" } },
    { enabled: !!data && missing(error) },
  );
  const gone = missing(error) && missing(byId.error);
  // Not `lazy`: this fetches the code beside the workspace, and React holds a suspended view back for 300 ms.
  const code = useQuery({
    queryKey: ["workbench"],
    queryFn: () => import("@/workspace/Workbench"),
    staleTime: Infinity,
    structuralSharing: false,
  });
  if (data && !gone && (code.data || part))
    return (
      <CurrentWorkspace key={data.id} value={data}>
        {part ? <Settings /> : code.data && <code.data.Workbench />}
      </CurrentWorkspace>
    );
  if (!error && !code.error) return <Loading />;
  return (
    <Page title={name} actions={<Link href="/workspaces">All workspaces</Link>}>
      <Failure error={error ?? code.error} />
    </Page>
  );
}
