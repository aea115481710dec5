import { Plus, ScrollText } from "lucide-react";
import { useParams } from "wouter";
import { api, useList, useWhole } from "@/api";
import { useMe } from "@/shell/session";
import {
  Button,
  Empty,
  FormDialog,
  Link,
  Loaded,
  More,
  NameField,
  navigate,
  openDialog,
  Page,
  TextArea,
  type Values,
} from "@/ui";
import { Bindings, Document } from "../context/Document";
import { InWorkspace } from "../parts/scope";

const NAMES = "Small letters, digits, - and _";

function NewInstruction() {
  async function save(values: Values) {
    const name = values.text("name");
    await api.PUT("/instructions/{name}", {
      params: { path: { name } },
      body: { text: values.raw("text"), if_version: 0 },
    });
    navigate(`/instructions/${name}`);
  }
  return (
    <FormDialog wide title="New instruction" submit="Save" onSubmit={save}>
      <NameField pattern="[a-z0-9_\-]+" hint={NAMES} title={NAMES} />
      <TextArea label="Text" name="text" rows={12} required hint="Everyone who is signed in can read it." />
    </FormDialog>
  );
}

function Instruction({ name }: { name: string }) {
  const me = useMe();
  const path = `instructions/${name}`;
  const versions = useWhole("/context/versions", { query: { path } }).items;
  const editable = me.role === "admin" || versions.some(({ author }) => author === me.name);
  return (
    <div className="stack roomy">
      <Document path={path} title={name} editable={editable} onGone={() => navigate("/instructions")} />
      <InWorkspace>
        {(workspace, picker) => <Bindings path={path} workspace={workspace!} picker={picker} />}
      </InWorkspace>
    </div>
  );
}

export default function Instructions() {
  const list = useList("/instructions");
  const name = useParams().name ?? list.items[0]?.name;
  const add = (
    <Button tone="primary" icon={Plus} onClick={() => openDialog(<NewInstruction />)}>
      New instruction
    </Button>
  );
  return (
    <Page title="Instructions" lead="Ways of working, written once and attached to any agent." actions={add}>
      <Loaded query={list}>
        {(instructions) =>
          name ? (
            <div className="beside browser">
              <div className="card picks">
                {instructions.map((row) => (
                  <Link key={row.name} href={`/instructions/${row.name}`} aria-current={row.name === name}>
                    <div className="clip">{row.name}</div>
                    <small className="clip">{row.summary}</small>
                  </Link>
                ))}
                <More list={list} />
              </div>
              <Instruction key={name} name={name} />
            </div>
          ) : (
            <div className="card">
              <Empty icon={ScrollText} title="The library is empty">
                A house style or a review checklist makes a good first instruction.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
