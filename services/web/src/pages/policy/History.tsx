import { History as HistoryIcon } from "lucide-react";
import { useList } from "@/api";
import { act, Badge, Button, Diff, Empty, FormDialog, Loaded, More, openDialog, Time } from "@/ui";
import { paramsOf, read, type Scope } from "./calls";

type Props = {
  scope: Scope;
  current: { text: string; version: number };
  blank: string;
  onLoad: (text: string) => void;
};

const SOURCES = { file: "From the file", default: "Reset", api: "Saved" };

export function History({ scope, current, blank, onLoad }: Props) {
  const list = useList(scope ? "/workspaces/{workspace}/policy/history" : "/policy/history", paramsOf(scope));
  const compare = (version: number) =>
    act(async () => {
      const text = (await read(scope, version)).text ?? blank;
      openDialog(
        <FormDialog
          wide
          title={`From version ${version} to the one in force`}
          submit={`Make version ${version} my draft`}
          onSubmit={() => onLoad(text)}
        >
          <Diff before={text} after={current.text} />
        </FormDialog>,
      );
    });
  return (
    <Loaded query={list}>
      {(versions) => (
        <div className="stack">
          {versions.map(({ version, source, saved_at, saved_by }) => (
            <div key={version} className="row">
              <div className="grow">
                Version {version}
                <small>
                  {SOURCES[source]} {saved_by && `by ${saved_by}`} <Time at={saved_at} />
                </small>
              </div>
              {version === current.version ? (
                <Badge tone="good">in force</Badge>
              ) : (
                <Button onClick={() => compare(version)}>Compare</Button>
              )}
            </div>
          ))}
          {!versions.length && <Empty icon={HistoryIcon} title="No version has been saved" />}
          <More list={list} />
        </div>
      )}
    </Loaded>
  );
}
