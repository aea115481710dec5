import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { create } from "zustand";
import { Button, IconButton } from "./Button";
import { Form, type FormProps } from "./Form";
import { Boundary } from "./States";

const useOpen = create<{ dialogs: ReactNode[] }>(() => ({ dialogs: [] }));

/** Shows a `Dialog` or `FormDialog` above everything, until it closes. */
export const openDialog = (dialog: ReactNode) => useOpen.setState(({ dialogs }) => ({ dialogs: [...dialogs, dialog] }));

export const closeDialog = () => useOpen.setState(({ dialogs }) => ({ dialogs: dialogs.slice(0, -1) }));

export const Dialogs = () => useOpen().dialogs.map((dialog, n) => <Boundary key={n}>{dialog}</Boundary>);

type Props = { title: string; wide?: boolean; bare?: boolean; onClose?: () => void; children?: ReactNode };

export function Dialog({ title, wide, bare, onClose = closeDialog, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-label={title}
      className={bare ? "bare" : wide ? "wide" : undefined}
      onClick={(event) => bare && event.target === ref.current && onClose()}
      onCancel={(event) => event.target === ref.current && onClose()}
    >
      {!bare && (
        <header>
          <h2>{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
      )}
      {bare ? children : <div className="stack">{children}</div>}
    </dialog>
  );
}

/** Closes once `onSubmit` has succeeded. A dialog that `onSubmit` opens stays. */
export function FormDialog({ title, wide, onClose, onSubmit, ...form }: Props & FormProps) {
  const close = onClose ?? closeDialog;
  const submit: FormProps["onSubmit"] = async (values) => {
    const own = useOpen.getState().dialogs.at(-1);
    await onSubmit(values);
    if (onClose) onClose();
    else useOpen.setState(({ dialogs }) => ({ dialogs: dialogs.filter((dialog) => dialog !== own) }));
  };
  return (
    <Dialog title={title} wide={wide} onClose={close}>
      <Form actions={<Button onClick={close}>Cancel</Button>} onSubmit={submit} {...form} />
    </Dialog>
  );
}

/** Asks before something that cannot be undone. */
export function confirm(title: string, consequence: ReactNode, submit: string, work: () => unknown) {
  openDialog(
    <FormDialog danger title={title} submit={submit} onSubmit={work}>
      <p>{consequence}</p>
    </FormDialog>,
  );
}
