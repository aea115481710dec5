import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { API, api, type Schemas, useGet } from "@/api";
import { Code, Failure, Form, Loading, TextField, useParam, useTitle } from "@/ui";
import { Mark } from "./Navigation";

const REASONS: Record<string, string> = {
  expired: "That sign-in took too long. Try again.",
  refused: "The identity provider refused the sign-in.",
  not_allowed: "Your account is not allowed here. Ask an admin.",
  name_taken: "Another account already has your name. Ask an admin.",
  disabled: "Your account is disabled. Ask an admin.",
  provider: "The identity provider could not be reached. The server's log says why.",
};

const destination = () => (location.pathname === "/sign-in" ? "/" : location.pathname + location.search);

async function signIn(body: Schemas["SignIn"]) {
  await api.POST("/session", { body });
  location.replace(location.origin + destination());
}

export function SignIn() {
  useTitle("Sign in");
  const methods = useGet("/sign-in-methods").data;
  const [reason] = useParam("error");
  const { mutate, isPending, isSuccess, error } = useMutation({ mutationFn: signIn });
  useEffect(() => {
    function redeem() {
      const code = location.pathname === "/sign-in" && location.hash.slice(1);
      if (!code) return;
      history.replaceState(null, "", "/sign-in");
      mutate({ code });
    }
    redeem();
    addEventListener("hashchange", redeem);
    return () => removeEventListener("hashchange", redeem);
  }, [mutate]);
  if (isPending || isSuccess) return <Loading />;
  return (
    <main className="sign-in">
      <div className="card stack">
        <h1 className="row">
          <Mark /> Sign in to Cogward
        </h1>
        <Failure error={error ?? (Object.hasOwn(REASONS, reason) && REASONS[reason])} />
        {methods?.oidc && (
          <a className="button" href={`${API}/oidc/start?next=${encodeURIComponent(destination())}`}>
            Continue with {methods.oidc}
          </a>
        )}
        {methods?.password && (
          <Form
            submit="Sign in"
            onSubmit={(form) => signIn({ name: form.text("name"), password: form.raw("password") })}
          >
            <TextField label="Name" name="name" autoComplete="username" required />
            <TextField label="Password" name="password" type="password" autoComplete="current-password" required />
          </Form>
        )}
        <div className="stack tight">
          <p className="muted">For a one-time link, run this where Cogward runs:</p>
          <Code code="cogward link" />
        </div>
      </div>
    </main>
  );
}
