import type { Call, Payload } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { formatBytes } from "../../text/format.ts";
import { CodeBlock, JsonView } from "../../ui/code.tsx";
import { MaskChip } from "../../ui/recorded.tsx";
import { Notice } from "../../ui/states.tsx";
import { captureSetting, hasWithheld, type PayloadPart } from "./capture.ts";
import styles from "./detail.module.css";
import { Explanation, Section } from "./parts.tsx";

export function PayloadView({ payload, what }: { payload: Payload; what: string }): ReactNode {
  const json = JSON.stringify(payload.value) ?? "";
  const unseen = payload.found.filter(({ token }) => !json.includes(token));
  return (
    <>
      <JsonView value={payload.value} what={what} />
      {unseen.length > 0 && (
        <p className={styles.found}>
          Found in what was withheld:
          {unseen.map((mask) => (
            <MaskChip key={`${mask.class}:${mask.token}`} mask={mask} />
          ))}
        </p>
      )}
      {payload.cutShort && (
        <Notice tone="warn">Cut short at a size cap. A search may miss values that lay beyond it.</Notice>
      )}
    </>
  );
}

export function PayloadSection({ call, part }: { call: Call; part: PayloadPart }): ReactNode {
  const title = part === "result" ? "Result" : call.tool ? "Arguments" : "Parameters";
  const source = [call, ...call.otherViews].find((view) => view[part]);
  const payload = source?.[part];
  if (!payload) {
    return (
      <Section title={title} aside={<span className="muted">None on record</span>}>
        {null}
      </Section>
    );
  }

  const setting = hasWithheld(payload.value) && !source.possiblySampled && captureSetting(call, part);
  const differing = call.disagreements.includes(part)
    ? call.otherViews.filter((view) => view !== source)
    : [];
  const size = `${formatBytes(payload.bytes)} before masking${source === call ? "" : `, as the ${source.side} saw it`}`;
  return (
    <Section title={title} aside={<span className="muted">{size}</span>}>
      <PayloadView payload={payload} what={`the ${title.toLowerCase()}`} />
      {differing.map(
        ({ id, side, [part]: other }) =>
          other && (
            <div key={id} className={styles.stack}>
              <Notice tone="warn">The sides disagree. The {side} recorded:</Notice>
              <PayloadView payload={other} what={`the ${side}'s ${title.toLowerCase()}`} />
            </div>
          ),
      )}
      {setting && (
        <div className={styles.setting}>
          <Explanation>
            To capture what was withheld, give <code>createTrail</code>:
          </Explanation>
          <CodeBlock text={setting} what="the setting" />
        </div>
      )}
    </Section>
  );
}
