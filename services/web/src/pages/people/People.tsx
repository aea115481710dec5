import { useMe } from "@/shell/session";
import { Page, Tabs, useParam } from "@/ui";
import { Tokens } from "../account/Tokens";
import { AccessMap } from "./AccessMap";
import { Teams } from "./Teams";
import { Users } from "./Users";

export default function People() {
  const { role } = useMe();
  const tabs: Record<string, string> = {
    ...(role !== "member" && { users: "People" }),
    teams: "Teams",
    ...(role === "admin" && { tokens: "Tokens", map: "Access map" }),
  };
  const first = Object.keys(tabs)[0]!;
  const [asked, setShow] = useParam("show", first);
  const show = asked in tabs ? asked : first;
  return (
    <Page title="People" lead="A workspace belongs to one person, and is shared with teams.">
      {role !== "member" && <Tabs label="Show" value={show} onChange={setShow} options={tabs} />}
      {show === "users" && <Users />}
      {show === "teams" && <Teams />}
      {show === "tokens" && <Tokens everyone />}
      {show === "map" && <AccessMap />}
    </Page>
  );
}
