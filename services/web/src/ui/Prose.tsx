import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "./Code";

const LONGEST_PARSED = 100_000;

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

/** Markdown from anyone. HTML in it is shown as text. */
export default memo(function Prose({ text }: { text: string }) {
  if (text.length > LONGEST_PARSED) return <Code code={text} />;
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
