import { Copy } from "lucide-react";
import { type ComponentProps, lazy, useEffect, useState } from "react";
import { copy } from "./actions";
import { IconButton } from "./Button";
import type { Token } from "./languages";
import { Boundary } from "./States";

const LONGEST_COLOURED = 50_000;

/** Text to read and copy. `language` is a language's name or a file's. */
export function Code({ code, language }: { code: string; language?: string }) {
  const [coloured, setColoured] = useState<{ code: string; tokens?: Token[] }>();
  useEffect(() => {
    if (language && code.length < LONGEST_COLOURED)
      void import("./languages").then(async ({ tokensOf }) =>
        setColoured({ code, tokens: await tokensOf(code, language) }),
      );
  }, [code, language]);
  const tokens = coloured?.code === code ? coloured.tokens : undefined;
  return (
    <div className="code">
      <pre tabIndex={0}>
        {tokens?.map(({ text, classes }, n) =>
          classes ? (
            <span key={n} className={classes}>
              {text}
            </span>
          ) : (
            text
          ),
        ) ?? code}
      </pre>
      <IconButton icon={Copy} label="Copy" onClick={() => copy(code)} />
    </div>
  );
}

export const Json = ({ value }: { value: unknown }) => <Code language="json" code={JSON.stringify(value, null, 2)} />;

const Editor = lazy(() => import("./Editor"));
const Prose = lazy(() => import("./Prose"));

export const CodeEditor = (props: ComponentProps<typeof Editor>) => (
  <Boundary>
    <Editor {...props} />
  </Boundary>
);

export const Markdown = ({ text }: { text: string }) => (
  <Boundary>
    <Prose text={text} />
  </Boundary>
);
