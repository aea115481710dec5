import { Users } from "lucide-react";
import { api, type Schemas, useGet, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import {
  act,
  Button,
  Empty,
  FormDialog,
  Loaded,
  navigate,
  openDialog,
  Section,
  Select,
  Table,
  TextField,
  toast,
} from "@/ui";
import { useWorkspace } from "../current";
import type { SettingsTab } from "../Settings";

const LEVELS = { "": "No access", view: "May view", work: "May work" };

function Sharing() {
  const { name, path, mayOwn } = useWorkspace();
  const admin = useAdmin();
  const query = useGet("/workspaces/{workspace}/shares", { path });
  const teams = useList("/teams");

  function share(team: string, access: Schemas["Share"]["access"] | "") {
    const params = { path: { ...path, team } };
    return access
      ? api.PUT("/workspaces/{workspace}/shares/{team}", { params, body: { access } })
      : api.DELETE("/workspaces/{workspace}/shares/{team}", { params });
  }

  async function give(user: string) {
    await api.PUT("/workspaces/{workspace}/owner", { params: { path }, body: { user } });
    toast(`${name} now belongs to ${user}`);
    if (!admin) navigate("/workspaces"); // The giver may have no access left.
  }

  const transfer = (
    <FormDialog
      title="Give this workspace to someone else"
      submit="Transfer"
      onSubmit={(form) => give(form.text("user"))}
    >
      <TextField
        label="New owner"
        name="user"
        required
        hint="Their user name. You keep only the access that your role or teams give you."
      />
    </FormDialog>
  );

  return (
    <Loaded query={query}>
      {({ owner, shares }) => (
        <Section
          title="Teams"
          lead={`Owned by ${owner}. Admins can reach every workspace.`}
          actions={mayOwn && <Button onClick={() => openDialog(transfer)}>Change the owner</Button>}
        >
          <Table
            label="Teams"
            rows={teams}
            empty={
              <Empty icon={Users} title="There are no teams to share with">
                An admin makes teams.
              </Empty>
            }
            columns={[
              { title: "Team", kind: "wide", cell: (team) => team.name },
              {
                title: "Access",
                cell: (team) => (
                  <Select
                    aria-label={`Access of ${team.name}`}
                    options={LEVELS}
                    disabled={!mayOwn}
                    value={shares.find(({ team_id }) => team_id === team.id)?.access ?? ""}
                    onChange={({ target: { value } }) =>
                      act(() => share(team.id, value as keyof typeof LEVELS), "Saved")
                    }
                  />
                ),
              },
            ]}
          />
        </Section>
      )}
    </Loaded>
  );
}

export default { label: "Sharing", order: 2, view: Sharing } satisfies SettingsTab;
