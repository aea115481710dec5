import { Link2, LogOut } from "lucide-react";
import { api, dataOf, useGet } from "@/api";
import { act, Button, confirm, Facts, Loaded, Page, Section } from "@/ui";
import { showOnce } from "../parts/figures";
import { Password } from "./Password";
import { Tokens } from "./Tokens";

async function link() {
  const { url } = await dataOf(api.POST("/sign-in-links"));
  showOnce("Your sign-in link", url, "Open it in another browser. It works once, within an hour.");
}

const signOutEverywhere = () =>
  confirm(
    "Sign out everywhere?",
    "Every session of yours ends, this one too. API tokens keep working.",
    "Sign out",
    async () => {
      await api.DELETE("/session", { params: { query: { everywhere: true } } });
      sessionStorage.clear();
      location.assign("/sign-in");
    },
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
                  {!me.external && (
                    <Button icon={Link2} onClick={() => act(link)}>
                      Sign in on another device
                    </Button>
                  )}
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
