import { LogOut } from "lucide-react";
import { useGet } from "@/api";
import { signOut } from "@/shell/session";
import { Button, confirm, Facts, Loaded, Page, Section } from "@/ui";
import { Password } from "./Password";
import { Tokens } from "./Tokens";

const signOutEverywhere = () =>
  confirm(
    "Sign out everywhere?",
    "Every session of yours ends, this one too. API tokens keep working.",
    "Sign out",
    () => signOut(true),
  );

export default function Account() {
  return (
    <Page title="Account" lead="How you and your programs sign in.">
      <Loaded query={useGet("/me")}>
        {(me) => (
          <div className="columns">
            <Section title="You">
              <div className="card padded stack">
                <Facts
                  of={{ Name: me.name, Role: me.role, Teams: me.teams.join(", ") || "None", "Signed in by": me.method }}
                />
                <div className="row">
                  <Button icon={LogOut} onClick={signOutEverywhere}>
                    Sign out everywhere
                  </Button>
                </div>
              </div>
            </Section>
            {!me.external && (
              <Section title="Password">
                <div className="card padded">
                  <Password exists={me.has_password} />
                </div>
              </Section>
            )}
          </div>
        )}
      </Loaded>
      <Tokens />
    </Page>
  );
}
