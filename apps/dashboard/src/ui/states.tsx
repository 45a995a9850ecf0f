"use client";

import type { UseQueryResult } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { inWorkspace } from "../links.ts";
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
      <Link href={inWorkspace("/")} className="control">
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
  role?: "note" | "alert" | "status";
  children: ReactNode;
}

export function Notice({ tone = "plain", role = "note", children }: NoticeProps): ReactNode {
  return (
    <p role={role} className={styles.notice} data-tone={tone}>
      {children}
    </p>
  );
}

interface LoadedProps<Answer> {
  query: UseQueryResult<Answer>;
  what: string;
  children: (answer: Answer) => ReactNode;
}

/** A part of a page, which loads and fails apart from the rest. */
export function Loaded<Answer>({ query, what, children }: LoadedProps<Answer>): ReactNode {
  return (
    <>
      {query.isPending && <Loading what={what} />}
      {query.error && (
        <Notice tone="bad" role="alert">
          {query.data ? "This may be out of date." : `Could not load ${what}.`} {query.error.message}{" "}
          <button type="button" onClick={() => query.refetch()}>
            Try again
          </button>
        </Notice>
      )}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
