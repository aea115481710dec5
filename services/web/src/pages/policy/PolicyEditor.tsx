import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download, FlaskConical, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Schemas, useGet } from "@/api";
import { useShortcut } from "@/shell/commands";
import { useAdmin } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  CodeEditor,
  download,
  Failure,
  Loaded,
  Menu,
  Notice,
  openDialog,
  plural,
  sentence,
  Tabs,
  Time,
} from "@/ui";
import { Overtaken, useDraft } from "../parts/drafts";
import { useSettled } from "../parts/inputs";
import { allows, type Workspace } from "../parts/scope";
import { check, paramsOf, read, type Scope } from "./calls";
import { Explain } from "./Explain";
import { History } from "./History";
import "./policy.css";
import { SaveDialog, SimulateDialog } from "./Simulation";
import { Cases, Suggestions } from "./Trials";

type Saved = Schemas["SavedPolicy"];
type Props = { workspace?: Workspace; picker?: ReactNode };

const NO_RULES = `# A workspace's rules can only tighten the install's. For example:
#
# rules:
#   - name: no_commands
#     tool: execute_command
#     action: DENY
default_action: ALLOW
rules: []
`;

function Problems({ scope, text }: { scope: Scope; text: string }) {
  const settled = useSettled(text, 400);
  const { data, error } = useQuery({
    queryKey: ["check", scope, settled],
    queryFn: () => check(scope, { text: settled }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <div className="stack tight" role="status" aria-label="Check">
      <Failure error={error} />
      {data?.problems.map(({ line, message, severity }, n) => (
        <Notice key={n} tone={severity === "error" ? "bad" : "warn"}>
          <strong>Line {line}.</strong> {sentence(message.replace(/^policy:\d+: /, ""))}
        </Notice>
      ))}
      {data?.ok && !data.problems.length && <Notice tone="good">{plural(data.rules, "rule")}, and no problems.</Notice>}
    </div>
  );
}

function Origin({ saved }: { saved: Saved }) {
  if (saved.text === null) return "No policy of its own, so the install’s alone decides";
  if (saved.source === "default") return "The default policy";
  return (
    <>
      Version {saved.version},{" "}
      {saved.path ? "read from its file" : `saved by ${saved.saved_by ?? "someone since removed"}`}{" "}
      <Time at={saved.saved_at} />
    </>
  );
}

function Editor({ workspace, picker, saved }: Props & { saved: Saved }) {
  const scope = workspace?.name;
  const admin = useAdmin();
  const owner = workspace ? allows(workspace, "mayOwn") : admin;
  const savable = owner && saved.source !== "file";
  const draft = useDraft(`policy ${workspace?.id}`, { text: saved.text ?? NO_RULES, version: saved.version });
  const [tool, setTool] = useState("explain");
  const trying = draft.dirty ? { text: draft.text } : undefined;
  const ready = savable && draft.dirty && !draft.overtaken;
  const review = () => ready && openDialog(<SaveDialog scope={scope} draft={draft} text={draft.text} />);
  const reset = () =>
    act(async () =>
      openDialog(<SaveDialog reset scope={scope} draft={draft} text={(await read(scope, 0)).text ?? NO_RULES} />),
    );
  useShortcut("s", review);
  const tools = {
    explain: "Explain",
    test: "Test",
    ...(admin && !scope && { suggest: "Suggest" }),
    history: "History",
  };
  return (
    <div className="stack">
      <div className="row">
        {picker}
        <span className="muted">
          <Origin saved={saved} />
        </span>
        {draft.dirty && <Badge tone="warn">draft</Badge>}
        <span className="grow" />
        {draft.dirty && <Button onClick={draft.discard}>Discard</Button>}
        {owner && (
          <Button icon={FlaskConical} onClick={() => openDialog(<SimulateDialog scope={scope} text={draft.text} />)}>
            Try on the past
          </Button>
        )}
        {savable && (
          <Button tone="primary" disabled={!ready} onClick={review}>
            Review and save
          </Button>
        )}
        <Menu
          label="Policy actions"
          items={[
            { label: "Download", icon: Download, run: () => download("policy.yaml", draft.text) },
            savable &&
              saved.source === "api" &&
              saved.text !== null && {
                label: scope ? "Remove this policy" : "Go back to the default",
                icon: RotateCcw,
                danger: true,
                run: reset,
              },
          ]}
        />
      </div>
      {saved.problem && (
        <Notice tone="bad">The file is not in force; its last sound version is. {saved.problem}</Notice>
      )}
      {saved.path && (
        <Notice>
          This policy is read from <code>{saved.path}</code>. You can try a draft here, then change that file.
        </Notice>
      )}
      {!owner && (
        <Notice>You can try a draft here. Only {scope ? "the workspace’s owner" : "an admin"} can save one.</Notice>
      )}
      <Overtaken draft={draft} />
      <div className="beside">
        <div className="stack tight">
          <CodeEditor
            wrap
            label="Policy"
            language="yaml"
            height="max(360px, 100vh - 290px)"
            value={draft.text}
            onChange={draft.edit}
          />
          <Problems scope={scope} text={draft.text} />
        </div>
        <div className="card padded stack policy-tools">
          <Tabs label="Tools" value={tool} onChange={setTool} options={tools as Record<string, string>} />
          <div hidden={tool !== "explain"}>
            <Explain scope={scope} draft={trying} />
          </div>
          <div hidden={tool !== "test"}>
            <Cases scope={scope} draft={trying} />
          </div>
          {tool === "suggest" && <Suggestions draft={draft} />}
          {tool === "history" && <History scope={scope} current={draft.saved} blank={NO_RULES} onLoad={draft.edit} />}
        </div>
      </div>
    </div>
  );
}

export function PolicyEditor(props: Props) {
  const scope = props.workspace?.name;
  const query = useGet(scope ? "/workspaces/{workspace}/policy" : "/policy", paramsOf(scope));
  return <Loaded query={query}>{(saved) => <Editor saved={saved} {...props} />}</Loaded>;
}
