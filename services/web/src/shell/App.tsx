import { Compass } from "lucide-react";
import { Route, Switch, useLocation } from "wouter";
import { Backdrop } from "@/appearance/Backdrop";
import { Boundary, Dialogs, Empty, Link, Loaded, Page, Toasts } from "@/ui";
import { Navigation } from "./Navigation";
import { PAGES } from "./pages";
import { Me, useSession } from "./session";
import "./shell.css";
import { SignIn } from "./SignIn";

function Views() {
  return (
    <Switch>
      {PAGES.map((page) => (
        <Route key={page.route} path={page.route}>
          <Boundary key={page.route}>
            <page.view />
          </Boundary>
        </Route>
      ))}
      <Route>
        <Page title="Not found">
          <Empty icon={Compass} title="There is no page at this address" action={<Link href="/">Go to Home</Link>} />
        </Page>
      </Route>
    </Switch>
  );
}

function SignedIn() {
  return (
    <Loaded query={useSession()}>
      {(me) =>
        me ? (
          <Me value={me}>
            <div className="shell">
              <Navigation />
              <main>
                <Views />
              </main>
            </div>
            <Dialogs />
          </Me>
        ) : (
          <SignIn />
        )
      }
    </Loaded>
  );
}

export function App() {
  const [here] = useLocation();
  return (
    <>
      <Backdrop />
      {here === "/sign-in" ? <SignIn /> : <SignedIn />}
      <Toasts />
    </>
  );
}
