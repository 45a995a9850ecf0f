import type { FilterField } from "@tooltrail/record";
import Link from "next/link";
import type { ReactNode } from "react";
import { callsHref } from "../../links.ts";
import { Tag } from "../../ui/badges.tsx";
import { Recorded } from "../../ui/recorded.tsx";
import styles from "./detail.module.css";

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className={styles.section}>
      <div className={styles.sectionHead}>
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className={styles.facts}>{children}</dl>;
}

interface FactProps {
  label: string;
  /** Recorded text. Without it or children, the fact is left out. */
  text?: unknown;
  /** Makes the text a link to the calls that share it. */
  filter?: FilterField;
  mono?: boolean;
  children?: ReactNode;
}

export function Fact({ label, text, filter, mono = false, children }: FactProps): ReactNode {
  const shown = typeof text === "string" ? text : text == null ? "" : JSON.stringify(text);
  if (!shown && !children) return null;
  return (
    <>
      <dt>
        <Recorded text={label} />
      </dt>
      <dd data-mono={mono}>
        {children ??
          (filter ? (
            <Link
              href={callsHref(filter, shown)}
              prefetch={false}
              title="Find the calls that share this"
              className={styles.filter}
            >
              <Recorded text={shown} linkMasks={false} />
            </Link>
          ) : (
            <Recorded text={shown} multiline />
          ))}
      </dd>
    </>
  );
}

export function Explanation({ children }: { children: ReactNode }): ReactNode {
  return <p className={styles.explanation}>{children}</p>;
}

export function Message({ text, failed }: { text: string; failed: boolean }): ReactNode {
  return (
    <pre className={styles.message} data-tone={failed ? "bad" : "plain"}>
      <Recorded text={text} multiline />
    </pre>
  );
}

export function Attributes({ entries }: { entries: [string, unknown][] }): ReactNode {
  if (entries.length === 0) return null;
  return (
    <Section title="Attributes">
      <dl className={`${styles.facts} ${styles.attributes}`}>
        {entries.map(([name, value]) => (
          <Fact key={name} label={name} text={value === "" ? '""' : value} mono />
        ))}
      </dl>
    </Section>
  );
}

/** Stands where a viewer's answer leaves content out, so that the gap does not read as a fault. */
export function Withheld({ title }: { title: string }): ReactNode {
  return (
    <Section title={title} aside={<Tag>Not shown to your role</Tag>}>
      <Explanation>
        Payloads and message text are not yours to see. An administrator can give you the auditor role, which
        reads them.
      </Explanation>
    </Section>
  );
}
