import { useQuery } from "@tanstack/react-query";
import { api } from "@/api";
import { Code, Failure, Loading, useTitle } from "@/ui";
import { Mark } from "./Navigation";

async function redeem(code: string) {
  history.replaceState(null, "", "/sign-in");
  await api.POST("/session", { body: { code } });
  location.replace("/");
  return null;
}

addEventListener("hashchange", () => location.pathname === "/sign-in" && location.reload());
const code = location.pathname === "/sign-in" ? location.hash.slice(1) : "";

export function SignIn() {
  useTitle("Sign in");
  const link = useQuery({ queryKey: ["link"], queryFn: () => redeem(code), enabled: (query) => !!code && !query.state.error });
  if (code && !link.error) return <Loading />;
  return (
    <main className="sign-in">
      <div className="card stack">
        <h1 className="row">
          <Mark /> Sign in to Cogward
        </h1>
        <Failure error={link.error} />
        <p className="muted">For a one-time link, run this where Cogward is running:</p>
        <Code code="cogward link" />
      </div>
    </main>
  );
}
