import { type Language, StreamLanguage } from "@codemirror/language";
import { classHighlighter, highlightCode } from "@lezer/highlight";

const script = async (options: object) => (await import("@codemirror/lang-javascript")).javascript(options).language;

const LANGUAGES: [RegExp, () => Promise<Language>][] = [
  [/^(go|golang)$/, async () => (await import("@codemirror/lang-go")).goLanguage],
  [/^([cm]?ts|typescript)$/, () => script({ typescript: true })],
  [/^tsx$/, () => script({ typescript: true, jsx: true })],
  [/^([cm]?jsx?|javascript|node)$/, () => script({ jsx: true })],
  [/^(pyi?|python3?)$/, async () => (await import("@codemirror/lang-python")).pythonLanguage],
  [
    /^((ba|z)?sh|shell)$/,
    async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/shell")).shell),
  ],
  [/^sql$/, async () => (await import("@codemirror/lang-sql")).StandardSQL.language],
  [/^json$/, async () => (await import("@codemirror/lang-json")).jsonLanguage],
  [/^ya?ml$/, async () => (await import("@codemirror/lang-yaml")).yamlLanguage],
  [/^toml$/, async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/toml")).toml)],
  [/^css$/, async () => (await import("@codemirror/lang-css")).cssLanguage],
  [/^html?$/, async () => (await import("@codemirror/lang-html")).htmlLanguage],
  [/^(md|markdown)$/, async () => (await import("@codemirror/lang-markdown")).markdownLanguage],
];

/** By a language's name or a file's. */
export async function languageOf(name: string) {
  const ending = name.toLowerCase().split(".").at(-1)!;
  return LANGUAGES.find(([names]) => names.test(ending))?.[1]();
}

export type Token = { text: string; classes?: string };

export async function tokensOf(code: string, name: string) {
  const language = await languageOf(name);
  if (!language) return undefined;
  const tokens: Token[] = [];
  highlightCode(
    code,
    language.parser.parse(code),
    classHighlighter,
    (text, classes) => tokens.push({ text, classes }),
    () => tokens.push({ text: "\n" }),
  );
  return tokens;
}
