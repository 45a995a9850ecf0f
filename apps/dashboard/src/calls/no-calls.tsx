import type { ReactNode } from "react";
import { CodeBlock } from "../ui/code.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import styles from "./calls.module.css";
import { CLEAR_FILTERS, type FilterProps, hasFilters } from "./filters.ts";
import { useAnyCall } from "./queries.ts";

const CONNECT = `import { createTrail } from "@tooltrail/instrumentation";

createTrail({ service: "billing" }).instrument(server);`;

export function NoCalls({ filters, change }: FilterProps): ReactNode {
  const anyCall = useAnyCall();
  if (anyCall.isPending) return <Loading what="calls" />;
  if (anyCall.error)
    return <Failure title="The calls could not be loaded" error={anyCall.error} onRetry={anyCall.refetch} />;
  if (!anyCall.data) return <Connect />;

  const onlyTools = filters.traffic === "tools" && filters.method.length === 0;
  return (
    <Empty title={onlyTools ? "No tool calls match" : "No calls match"}>
      <p>There are calls on record outside this view. New ones that match will appear here.</p>
      <div className={styles.widen}>
        {hasFilters(filters) && (
          <button type="button" className="control" onClick={() => change(CLEAR_FILTERS)}>
            Clear the filters
          </button>
        )}
        {(filters.range !== "all" || filters.from || filters.to) && (
          <button
            type="button"
            className="control"
            onClick={() => change({ range: "all", from: null, to: null })}
          >
            Search all time
          </button>
        )}
        {onlyTools && (
          <button type="button" className="control" onClick={() => change({ traffic: "all" })}>
            Include protocol traffic
          </button>
        )}
      </div>
    </Empty>
  );
}

function Connect(): ReactNode {
  return (
    <section className={styles.connect}>
      <h2>Record your first call</h2>
      <p>Add two lines to an MCP server or client, before it connects:</p>
      <CodeBlock text={CONNECT} what="the code" />
      <p>
        On the collector's machine, that is all. Elsewhere, also set <code>TOOLTRAIL_URL</code>,{" "}
        <code>TOOLTRAIL_INGEST_KEY</code> and <code>TOOLTRAIL_MASK_KEY</code>.
      </p>
      <p>
        To look around first, run <code>tooltrail up --demo</code>.
      </p>
      <p role="status" className={styles.waiting}>
        Waiting for the first call…
      </p>
    </section>
  );
}
