import { type ComponentProps, type ReactNode, useId } from "react";
import styles from "./form.module.css";
import { Icon } from "./icon.tsx";
import { Notice } from "./states.tsx";

interface FormProps {
  busy: boolean;
  error: Error | null;
  onSubmit: (form: FormData) => void;
  onChange?: () => void;
  buttons: ReactNode;
  children: ReactNode;
}

export function Form({ busy, error, onSubmit, onChange, buttons, children }: FormProps): ReactNode {
  return (
    <form
      className={styles.form}
      data-busy={busy}
      onChange={onChange}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSubmit(new FormData(event.currentTarget));
      }}
    >
      {children}
      {error && (
        <Notice tone="bad" role="alert">
          {error.message}
        </Notice>
      )}
      <div className={styles.buttons}>{buttons}</div>
    </form>
  );
}

export function Select(props: ComponentProps<"select">): ReactNode {
  return (
    <span className={styles.select}>
      <select className="control" {...props} />
      <Icon name="chevron" />
    </span>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

function Field({
  label,
  hint,
  control,
}: Labelled & {
  control: (ids: { id: string; "aria-describedby": string | undefined }) => ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className={styles.field}>
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

export function InputField({ label, hint = "", ...input }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => (
        <input className="control" autoComplete="off" spellCheck={false} {...ids} {...input} />
      )}
    />
  );
}

export function SelectField({ label, hint = "", ...select }: Labelled & ComponentProps<"select">): ReactNode {
  return <Field label={label} hint={hint} control={(ids) => <Select {...ids} {...select} />} />;
}

export function FieldPair({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.pair}>{children}</div>;
}

interface ChoicesProps<Value extends string> {
  legend: string;
  name: string;
  choices: Record<Value, { label: string; meaning: string }>;
  first: NoInfer<Value>;
}

/** One of a few, each with what it means. */
export function Choices<Value extends string>({
  legend,
  name,
  choices,
  first,
}: ChoicesProps<Value>): ReactNode {
  return (
    <fieldset className={styles.choices}>
      <legend>{legend}</legend>
      {(Object.keys(choices) as Value[]).map((value) => (
        <label key={value}>
          <input type="radio" name={name} value={value} defaultChecked={value === first} />
          <b>{choices[value].label}</b> <span>{choices[value].meaning}</span>
        </label>
      ))}
    </fieldset>
  );
}

/** What was typed into a field; empty where nothing was. */
export function typed(form: FormData, name: string): string {
  return String(form.get(name) ?? "").trim();
}
