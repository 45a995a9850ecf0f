import { useQuery } from "@tanstack/react-query";
import type { Completeness, ProducerCompleteness } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { get } from "../api/client.ts";
import { periodParams } from "../calls/filters.ts";
import { formatCount } from "../text/format.ts";
import type { Term } from "../text/wording.ts";
import { Tag } from "../ui/badges.tsx";
import { Name } from "../ui/recorded.tsx";
import { Conclusion, Figures, Limits, Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { CellTime } from "../ui/time.tsx";
import { usePeriod } from "./period.tsx";
import { formatRange } from "./verdict.ts";

// biome-ignore format: one line for each term
const ENDINGS: Record<ProducerCompleteness["ending"], Term> = {
  running: { label: "Running", tone: "info", meaning: "It was heard from lately, or after this period." },
  exited: { label: "Exited", tone: "plain", meaning: "It said that it was ending." },
  lost: { label: "Recovered", tone: "warn", meaning: "It ended without saying so, and its journal was recovered." },
  silent: { label: "Fell silent", tone: "bad", meaning: "It ended without saying so. What followed its last record is unknown." },
  removed: { label: "End removed", tone: "plain", meaning: "Its last record is gone, by erasure or retention." },
};

export function CompletenessPanel(): ReactNode {
  const { period, control } = usePeriod();
  const query = useQuery({
    queryKey: ["completeness", period],
    queryFn: ({ signal }) =>
      get<Completeness>(`audit/completeness?${periodParams(period, Date.now())}`, signal),
  });
  return (
    <Panel
      title="Completeness"
      about="Each instrumented process, a producer, numbers its records. A number that never arrived is a missing record."
    >
      {control}
      <Loaded query={query} what="the report">
        {(report) => <Report report={report} />}
      </Loaded>
      <Limits
        of="this report"
        shows={["Which numbered records never arrived.", "Which producers ended without saying so."]}
        cannot={[
          "A producer that never reported, or a server that is not instrumented.",
          "What a running or silent producer has not sent yet.",
          "That the stored records are unchanged. Verification shows that.",
        ]}
      />
    </Panel>
  );
}

function Summary({ report }: { report: Completeness }): ReactNode {
  const { complete, missing, producerCount, endedWithoutSaying } = report;
  const unsaid =
    endedWithoutSaying > 0 && `${formatCount(endedWithoutSaying, "producer")} ended without saying so.`;
  if (producerCount === 0) {
    return (
      <Conclusion tone="plain" icon="question" title="No producer reported in this period">
        There is nothing to count, which does not show that no call was made.
      </Conclusion>
    );
  }
  if (complete) {
    return (
      <Conclusion tone="good" icon="check" title="Nothing is missing">
        Every numbered record of {formatCount(producerCount, "producer")} is accounted for.{" "}
        {unsaid && `${unsaid} What was left in the journal was recovered.`}
      </Conclusion>
    );
  }
  return missing > 0 ? (
    <Conclusion tone="bad" icon="alert" title={`${formatCount(missing, "record")} missing`}>
      A producer numbered more than was stored. What is still in its journal may yet arrive. {unsaid}
    </Conclusion>
  ) : (
    <Conclusion tone="warn" icon="question" title="No gap, but not every ending is known">
      {unsaid} What a silent producer did after its last record is unknown.
    </Conclusion>
  );
}

function Report({ report }: { report: Completeness }): ReactNode {
  const { expected, stored, removed, missing, unnumbered, producers, producerCount } = report;
  return (
    <>
      <Summary report={report} />
      {producerCount > 0 && (
        <Figures
          figures={{
            Expected: formatCount(expected),
            Stored: formatCount(stored),
            "Erased or expired": formatCount(removed),
            Missing: formatCount(missing),
          }}
        />
      )}
      {unnumbered > 0 && (
        <Notice>
          Not counted: {formatCount(unnumbered, "record")} from other SDKs, which neither number their records
          nor promise to send them all.
        </Notice>
      )}
      <Table
        label="Producers"
        rows={producers}
        keyOf={({ producer }) => producer}
        columns={[
          {
            heading: "Producer",
            cell: ({ service, host, producer }) => (
              <>
                <Name text={service || "Unnamed service"} />
                <Name text={[producer.slice(0, 8), host].filter(Boolean).join(" on ")} className="muted" />
              </>
            ),
          },
          { heading: "Expected", kind: "number", widthPx: 88, cell: (row) => formatCount(row.expected) },
          { heading: "Stored", kind: "number", widthPx: 88, cell: (row) => formatCount(row.stored) },
          {
            heading: "Missing",
            kind: "number",
            widthPx: 116,
            cell: (row) =>
              row.missing === 0 ? (
                "0"
              ) : (
                <>
                  <Tag tone="bad">{formatCount(row.missing)}</Tag>
                  <Name text={`no. ${row.gaps.map(formatRange).join("; ")}`} className="muted" />
                </>
              ),
          },
          {
            heading: "Last seen",
            kind: "time",
            widthPx: 154,
            cell: (row) => <CellTime iso={row.lastSeenAt} />,
          },
          {
            heading: "State",
            widthPx: 104,
            cell: ({ ending }) => (
              <Tag tone={ENDINGS[ending].tone} title={ENDINGS[ending].meaning}>
                {ENDINGS[ending].label}
              </Tag>
            ),
          },
        ]}
      />
      {producerCount > producers.length && (
        <Notice>
          {formatCount(producers.length)} of {formatCount(producerCount, "producer")} are listed, those with a
          fault first.
        </Notice>
      )}
    </>
  );
}
