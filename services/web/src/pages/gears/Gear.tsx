import { Ban, Pencil, Play, Timer, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas, useGet } from "@/api";
import { SandboxNotice } from "@/shell/sandbox";
import { useAdmin, useMe } from "@/shell/session";
import {
  act,
  Button,
  confirm,
  FormDialog,
  Link,
  Loaded,
  Menu,
  navigate,
  openDialog,
  Page,
  setParams,
  Status,
  Tabs,
  TextField,
  useParam,
} from "@/ui";
import { Revise } from "./GearForm";
import { Runs, Versions } from "./History";
import { Review } from "./Review";

export type Gear = Schemas["Gear"];

function Actions({ gear }: { gear: Gear }) {
  const admin = useAdmin();
  const maker = useMe().id === gear.user_id;
  const params = { path: { gear: gear.name } };
  const disable = () =>
    confirm(`Disable ${gear.name}?`, "No agent will have it, and its running calls are stopped.", "Disable", () =>
      api.POST("/gears/{gear}/disable", { params }),
    );
  const enable = () => act(() => api.POST("/gears/{gear}/enable", { params }), "Enabled");
  const timeout = () =>
    openDialog(
      <FormDialog
        title="Timeout"
        submit="Save"
        onSubmit={(values) => api.PATCH("/gears/{gear}", { params, body: { timeout: values.number("timeout")! } })}
      >
        <TextField label="Seconds" name="timeout" type="number" step="any" required defaultValue={gear.timeout} />
      </FormDialog>,
    );
  const remove = () =>
    confirm(`Delete ${gear.name}?`, "Every version and every grant goes with it.", "Delete", async () => {
      await api.DELETE("/gears/{gear}", { params });
      navigate("/gears");
    });
  const disabled = gear.status === "disabled";
  return (
    <>
      <Link href="/gears">All gears</Link>
      {(admin || maker) && (
        <Button icon={Pencil} onClick={() => setParams({ show: "revise" })}>
          New version
        </Button>
      )}
      {(admin || (maker && gear.status === "pending")) && (
        <Menu
          label="Gear actions"
          items={[
            admin &&
              (disabled ? { label: "Enable", icon: Play, run: enable } : { label: "Disable", icon: Ban, run: disable }),
            admin && { label: "Change the timeout", icon: Timer, run: timeout },
            { label: "Delete", icon: Trash2, danger: true, run: remove },
          ]}
        />
      )}
    </>
  );
}

function Views({ gear }: { gear: Gear }) {
  const [show, setShow] = useParam<"review" | "versions" | "runs">("show", "review");
  const [asked] = useParam("version");
  // A version that arrives while someone reads must not take the place of the one that they are reading.
  const [opened] = useState(gear.version);
  const version = Number(asked) || opened;
  return (
    <>
      <SandboxNotice />
      <Tabs
        label="Show"
        value={show}
        onChange={setShow}
        options={{ review: "Review", versions: "Versions", runs: "Runs" }}
      />
      {show === "review" && <Review key={version} gear={gear} version={version} />}
      {show === "versions" && <Versions gear={gear} />}
      {show === "runs" && <Runs gear={gear} />}
    </>
  );
}

export function GearPage({ name }: { name: string }) {
  const query = useGet("/gears/{gear}", { path: { gear: name } });
  const [show] = useParam("show");
  const gear = query.data;
  const lead = gear && (
    <>
      <Status value={gear.status} /> {gear.description}
    </>
  );
  return (
    <Page title={name} lead={lead} actions={gear && show !== "revise" && <Actions gear={gear} />}>
      <Loaded query={query}>{(gear) => (show === "revise" ? <Revise gear={gear} /> : <Views gear={gear} />)}</Loaded>
    </Page>
  );
}
