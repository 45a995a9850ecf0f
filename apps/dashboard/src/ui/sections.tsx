/** The layout of Audit and Settings: sections at the side, each a column of panels. */
import Link from "next/link";
import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { inWorkspace } from "../links.ts";
import type { Tone } from "../text/wording.ts";
import { Icon, type IconName } from "./icon.tsx";
import styles from "./sections.module.css";
import { NotFound } from "./states.tsx";

interface SectionedPageProps {
  title: string;
  /** By their names in the address. */
  sections: Record<string, { label: string; content: ReactNode }>;
}

export function SectionedPage({ title, sections }: SectionedPageProps): ReactNode {
  const offered = Object.entries(sections).map(([name, section]) => ({ name, ...section }));
  const [wanted] = useQueryState("section", parseAsString);
  const current = offered.find(({ name }) => name === wanted) ?? offered[0];
  return (
    <div className={styles.page}>
      <nav aria-label={title}>
        <h1>{title}</h1>
        {offered.map(({ name, label }) => (
          <Link
            key={name}
            href={inWorkspace(`?section=${name}`)}
            prefetch={false}
            aria-current={name === current?.name ? "page" : undefined}
          >
            {label}
          </Link>
        ))}
      </nav>
      <section
        key={current?.name}
        aria-label={`${title}: ${current?.label}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className={styles.scroller}
      >
        <div className={styles.column}>{current?.content}</div>
      </section>
    </div>
  );
}

export function NeedsRole({ page, needs }: { page: string; needs: string }): ReactNode {
  return (
    <NotFound title={`${page} needs the ${needs} role`}>
      You do not have it in this workspace. An administrator can give it to you.
    </NotFound>
  );
}

interface PanelProps {
  title: string;
  about: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, about, actions, children }: PanelProps): ReactNode {
  return (
    <section aria-label={title} className={styles.panel}>
      <div className={styles.head}>
        <h2>{title}</h2>
        <Buttons>{actions}</Buttons>
        <p>{about}</p>
      </div>
      {children}
    </section>
  );
}

export function Buttons({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.buttons}>{children}</div>;
}

export function Figures({ figures }: { figures: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className={styles.figures}>
      {Object.entries(figures).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface ConclusionProps {
  tone: Tone;
  icon: IconName;
  title: string;
  children: ReactNode;
}

/** The answer of a panel, in a sentence. */
export function Conclusion({ tone, icon, title, children }: ConclusionProps): ReactNode {
  return (
    <div role="status" className={styles.conclusion} data-tone={tone}>
      <Icon name={icon} />
      <h3>{title}</h3>
      <div>{children}</div>
    </div>
  );
}

/** What a result does and does not prove. */
export function Limits({ of, shows, cannot }: { of: string; shows: string[]; cannot: string[] }): ReactNode {
  return (
    <div className={styles.limits}>
      {Object.entries({ [`What ${of} shows`]: shows, "What it cannot show": cannot }).map(
        ([title, points]) => (
          <div key={title}>
            <h3>{title}</h3>
            <ul>
              {points.map((point) => (
                <li key={point}>{point}</li>
              ))}
            </ul>
          </div>
        ),
      )}
    </div>
  );
}
