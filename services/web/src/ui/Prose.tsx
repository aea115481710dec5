import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "./Code";

const LONGEST_PARSED = 100_000;
const PIECE = 1000;

const link = (href: string | undefined, children: React.ReactNode) =>
  href && /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );

const COMPONENTS: Components = {
  a: ({ href, children }) => link(href, children),
  // Loading an image would send its address, and whatever a model put in it, to someone else.
  img: ({ src, alt }) => link(src, `[image: ${alt || src}]`),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre({ node }) {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return (
      <Code code={text.replace(/\n$/, "")} language={/language-(\w+)/.exec(String(code.properties.className))?.[1]} />
    );
  },
};

const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
});

/** Cut before paragraphs and headings that lie outside code fences. */
function piecesOf(text: string) {
  const pieces: string[] = [];
  let [start, fence] = [0, ""];
  for (const { 1: mark, index } of text.matchAll(/^ *(`{3,}|~{3,})|(?<=\n\n)[\p{L}#]/gmu)) {
    if (mark) fence = !fence ? mark : mark.startsWith(fence) ? "" : fence;
    else if (!fence && index - start > PIECE) {
      pieces.push(text.slice(start, index));
      start = index;
    }
  }
  return [...pieces, text.slice(start)];
}

/** Markdown from anyone. HTML in it is shown as text. Of one that is `growing`, only the end is parsed again. */
export default memo(function Prose({ text, growing }: { text: string; growing?: boolean }) {
  if (text.length > LONGEST_PARSED) return <Code code={text} />;
  return (
    <div className="prose">
      {(growing ? piecesOf(text) : [text]).map((piece, n) => (
        <Markdown key={n} text={piece} />
      ))}
    </div>
  );
});
