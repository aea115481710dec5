import { indentWithTab } from "@codemirror/commands";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Compartment, EditorState } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { useEffect, useEffectEvent, useRef } from "react";
import "./editor.css";
import { languageOf } from "./languages";

type Props = {
  label: string;
  value: string;
  onChange?: (value: string) => void;
  /** A language's name or a file's. */
  language?: string;
  wrap?: boolean;
  readOnly?: boolean;
  height?: string;
};

const syntax = new Compartment();
const options = new Compartment();

/** Tab indents. Escape and then Tab leaves the editor. */
export default function Editor({ label, value, onChange, language = "", wrap, readOnly, height = "360px" }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => text !== value && onChange?.(text));

  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: parent.current!,
        doc: value,
        extensions: [
          // A file keeps its line endings and its kind of indentation.
          EditorState.lineSeparator.of(value.includes("\r\n") && !/(?<!\r)\n/.test(value) ? "\r\n" : "\n"),
          EditorView.clipboardInputFilter.of((text, state) => text.replace(/\r?\n/g, state.lineBreak)),
          indentUnit.of(/^(\t| {2}(?=\S)| {4}(?=\S))/m.exec(value)?.[0] ?? "  "),
          basicSetup,
          keymap.of([indentWithTab]),
          syntaxHighlighting(classHighlighter),
          syntax.of([]),
          options.of([]),
          EditorView.updateListener.of((update) => update.docChanged && changed(update.state.sliceDoc())),
        ],
      }),
  );
  useEffect(() => {
    const made = (view.current = create());
    return () => made.destroy();
  }, []);

  useEffect(() => {
    const { state } = view.current!;
    if (state.sliceDoc() !== value)
      view.current!.dispatch({ changes: { from: 0, to: state.doc.length, insert: value } });
  }, [value]);

  useEffect(() => {
    void languageOf(language).then((found) => view.current!.dispatch({ effects: syntax.reconfigure(found ?? []) }));
  }, [language]);

  useEffect(() => {
    const effects = options.reconfigure([
      wrap ? EditorView.lineWrapping : [],
      EditorState.readOnly.of(!!readOnly),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    ]);
    view.current!.dispatch({ effects });
  }, [wrap, readOnly, label]);

  return <div ref={parent} className="editor" style={{ height }} />;
}
