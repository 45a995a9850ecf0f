import { FILTER_FIELDS } from "@tooltrail/record";
import type { ReactNode } from "react";
import { ExportForm } from "../export/export-form.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Recorded } from "../ui/recorded.tsx";
import { fieldLabel, valueLabel } from "./field-labels.ts";
import { apiParams, type Filters, RANGES, selectedValues } from "./filters.ts";

function conditionsOf(filters: Filters): string[] {
  const { q, chainId } = filters;
  return [
    ...(q ? [`Search: ${q}`] : []),
    ...(chainId ? [`Chain: ${chainId}`] : []),
    ...FILTER_FIELDS.flatMap((field) => {
      const values = selectedValues(filters, field).map((value) => valueLabel(field, value));
      return values.length > 0 ? [`${fieldLabel(field)}: ${values.join(" or ")}`] : [];
    }),
  ];
}

export function ExportCalls({ filters }: { filters: Filters }): ReactNode {
  const conditions = conditionsOf(filters);
  const period = filters.from || filters.to ? "Custom range" : RANGES[filters.range].label;
  return (
    <DialogButton label="Export" icon="download" title="Export these calls">
      {(close) => (
        <ExportForm params={() => apiParams(filters, Date.now())} onClose={close}>
          <p>
            <Recorded text={[period, ...conditions].join(" · ")} linkMasks={false} />
          </p>
          <p className="muted">
            {conditions.length > 0
              ? "This is a selection. A bundle proves that each of its records is unchanged; that no matching call is left out is only the collector's signed word."
              : "With no filter, the file holds every record of this time: spans, logs and events as well as calls."}
          </p>
        </ExportForm>
      )}
    </DialogButton>
  );
}
