import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { useChange } from "../api/use-answer.ts";
import { Form } from "./fields.tsx";
import styles from "./form.module.css";
import { Icon, type IconName } from "./icon.tsx";

interface OpenerProps {
  label: string;
  /** Tells the same button of several rows apart, for a screen reader. */
  of?: string;
  icon?: IconName;
  look?: "primary" | "danger";
  title: string;
}

/** A button and the dialog that it opens, whose content exists only while it is open. */
export function DialogButton({
  label,
  of,
  icon,
  look,
  title,
  children,
}: OpenerProps & { children: (close: () => void) => ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    if (open) dialog.current?.showModal();
  }, [open]);
  return (
    <>
      <button
        type="button"
        className={look ? `control ${look}` : "control"}
        aria-label={of && `${label} ${of}`}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {icon && <Icon name={icon} />} {label}
      </button>
      {open && (
        <dialog
          ref={dialog}
          aria-labelledby={titleId}
          className={styles.dialog}
          onClose={() => setOpen(false)}
          onCancel={(event) => {
            // Its answer may be an error, or a secret that is shown only once.
            if (event.currentTarget.querySelector("[data-unstoppable=true]")) event.preventDefault();
          }}
        >
          <h2 id={titleId}>{title}</h2>
          {/* Closing it, rather than removing it, gives the focus back to its button. */}
          {children(() => dialog.current?.close())}
        </dialog>
      )}
    </>
  );
}

interface ChangeProps<Answer> {
  /** The button that goes through with it. */
  confirm: string;
  /** It cannot be undone, or it takes something away. */
  destructive?: boolean;
  onSubmit: (form: FormData) => Promise<Answer>;
  /** Replaces the form once it has succeeded. Without it, the dialog closes. */
  result?: (answer: Answer) => ReactNode;
  children: ReactNode;
}

/** A button that asks, in a dialog, before it acts. */
export function Action<Answer>(props: OpenerProps & ChangeProps<Answer>): ReactNode {
  return <DialogButton {...props}>{(close) => <ChangeForm {...props} close={close} />}</DialogButton>;
}

function ChangeForm<Answer>({
  confirm,
  destructive,
  onSubmit,
  result,
  close,
  children,
}: ChangeProps<Answer> & { close: () => void }): ReactNode {
  const change = useChange(onSubmit);
  if (change.isSuccess && result) {
    return (
      <div className={styles.form}>
        {result(change.data)}
        <div className={styles.buttons}>
          {/* biome-ignore lint/a11y/noAutofocus: the button that had the focus is gone */}
          <button type="button" className="control primary" autoFocus onClick={close}>
            Done
          </button>
        </div>
      </div>
    );
  }
  return (
    <Form
      busy={change.isPending}
      error={change.error}
      onSubmit={(form) => change.mutate(form, { onSuccess: () => result || close() })}
      buttons={
        <>
          <button
            type="button"
            className="control"
            disabled={change.isPending}
            data-unstoppable={change.isPending}
            onClick={close}
          >
            Cancel
          </button>
          <button type="submit" className={destructive ? "control danger" : "control primary"}>
            {confirm}
          </button>
        </>
      }
    >
      {children}
    </Form>
  );
}
