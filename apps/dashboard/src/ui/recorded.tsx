/** Everything that a caller or a server wrote is drawn through these components. */
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { callsHref } from "../links.ts";
import { formatCount } from "../text/format.ts";
import { type Mask, revealInvisible, type Segment, segmentsOf } from "../text/segments.ts";
import styles from "./ui.module.css";

function chipContent(mask: Mask): ReactNode {
  return (
    <>
      <b>{mask.class}</b>{" "}
      {mask.length === undefined ? mask.token.slice(0, 6) : formatCount(mask.length, "char")}
    </>
  );
}

export function MaskChip({ mask }: { mask: Mask }): ReactNode {
  return (
    <Link
      href={callsHref("q", `${mask.class}:${mask.token}`)}
      prefetch={false}
      className={styles.chip}
      data-tone={mask.length === undefined ? "info" : "plain"}
      title={`Masked as ${mask.class}:${mask.token}. Find the calls that carried it.`}
    >
      {chipContent(mask)}
    </Link>
  );
}

function draw(segments: Segment[], drawMask: (mask: Mask) => ReactNode): ReactNode {
  return segments.map((segment, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text never change places
    <Fragment key={index}>
      {segment.kind === "text" && segment.text}
      {segment.kind === "mask" && drawMask(segment.mask)}
      {segment.kind === "invisible" && (
        <span className={styles.invisible} title="An invisible character">
          {segment.text}
        </span>
      )}
    </Fragment>
  ));
}

const linkedMask = (mask: Mask): ReactNode => <MaskChip mask={mask} />;

const plainMask = (mask: Mask): ReactNode => (
  <span className={styles.chip} data-tone="plain">
    {chipContent(mask)}
  </span>
);

/** One line, cut to fit. It holds no link, so it can stand inside one. */
export function Name({ text, className = "" }: { text: string; className?: string | undefined }): ReactNode {
  return (
    <bdi dir="ltr" className={`clip ${className}`} title={revealInvisible(text)}>
      {draw(segmentsOf(text), plainMask)}
    </bdi>
  );
}

interface RecordedProps {
  text: string;
  multiline?: boolean;
  linkMasks?: boolean;
}

/** In full, with each masked value a link to the calls that carried it. */
export function Recorded({ text, multiline = false, linkMasks = true }: RecordedProps): ReactNode {
  return (
    <bdi dir="ltr" className={styles.recorded}>
      {draw(segmentsOf(text, { multiline }), linkMasks ? linkedMask : plainMask)}
    </bdi>
  );
}
