import type { Retention } from "@tooltrail/record/api";
import { type ReactNode, useState } from "react";
import { post } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useHasRole } from "../shell/session.ts";
import { formatCount } from "../text/format.ts";
import { Action } from "../ui/dialog.tsx";
import { InputField, typed } from "../ui/fields.tsx";
import { Recorded } from "../ui/recorded.tsx";
import { Conclusion, Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Timestamp } from "../ui/time.tsx";
import { firstKeptDay } from "./days.ts";

const PATH = "audit/retention";
const MAX_DAYS = 36_500;

export function RetentionPanel(): ReactNode {
  const query = useAnswer<Retention>(PATH);
  const administers = useHasRole("administrator");
  return (
    <Panel
      title="Retention"
      about="How long this workspace keeps its records, counted in whole UTC days from when they were stored. Legal holds override it, and the remaining records still verify."
      actions={
        administers &&
        query.data && (
          <Action
            label="Change the period"
            title="Change the retention period"
            confirm="Set the period"
            destructive
            onSubmit={(form) =>
              post(PATH, { days: typed(form, "days") ? Number(typed(form, "days")) : null })
            }
          >
            <PeriodField retention={query.data} />
          </Action>
        )
      }
    >
      <Loaded query={query} what="the retention period">
        {({ days, setBy, setAt, oldestRecordAt }) => (
          <Conclusion
            tone="plain"
            icon="clock"
            title={
              days === null ? "Records are kept for ever" : `Records are kept for ${formatCount(days, "day")}`
            }
          >
            <p className="muted">
              {setBy && setAt ? (
                <>
                  Set by <Recorded text={setBy} /> on <Timestamp iso={setAt} to="minute" />.
                </>
              ) : (
                "Nothing expires until an administrator sets a period."
              )}{" "}
              {oldestRecordAt && (
                <>
                  The oldest record is from <Timestamp iso={oldestRecordAt} to="minute" />.
                </>
              )}
            </p>
          </Conclusion>
        )}
      </Loaded>
    </Panel>
  );
}

function PeriodField({ retention }: { retention: Retention }): ReactNode {
  const [text, setText] = useState(String(retention.days ?? ""));
  const days = Number(text);
  const keptFrom = Number.isInteger(days) && days >= 1 && days <= MAX_DAYS && firstKeptDay(days, Date.now());
  const { oldestRecordAt } = retention;
  return (
    <>
      <InputField
        label="Days to keep"
        hint="Leave it empty to keep records for ever."
        name="days"
        type="number"
        min={1}
        max={MAX_DAYS}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      {keptFrom &&
        (oldestRecordAt && oldestRecordAt < keptFrom ? (
          <Notice tone="bad" role="status">
            Records stored before {keptFrom} (UTC) are <b>deleted at once</b>, unless under a legal hold. This
            cannot be undone.
          </Notice>
        ) : (
          <Notice tone="warn" role="status">
            No record is that old yet. Each will be deleted for good after {formatCount(days, "day")}, unless
            under a legal hold.
          </Notice>
        ))}
    </>
  );
}
