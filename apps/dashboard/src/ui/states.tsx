import Link from "next/link";
import type { ReactNode } from "react";
import type { Tone } from "../text/wording.ts";
import styles from "./ui.module.css";

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <p role="status" className={styles.loading}>
      Loading {what}…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className={styles.empty}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function NotFound({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <Empty title={title}>
      {children && <p>{children}</p>}
      <Link href="/" className="control">
        Go to the calls
      </Link>
    </Empty>
  );
}

export function Failure({
  title,
  error,
  onRetry,
}: {
  title: string;
  error: Error;
  onRetry: () => void;
}): ReactNode {
  return (
    <Empty title={title}>
      <p role="alert">{error.message}</p>
      <button type="button" className="control" onClick={() => onRetry()}>
        Try again
      </button>
    </Empty>
  );
}

interface NoticeProps {
  tone?: Tone;
  role?: "note" | "alert";
  children: ReactNode;
}

export function Notice({ tone = "plain", role = "note", children }: NoticeProps): ReactNode {
  return (
    <p role={role} className={styles.notice} data-tone={tone}>
      {children}
    </p>
  );
}
