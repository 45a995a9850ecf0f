import type { ReactNode } from "react";
import { periodParams } from "../calls/filters.ts";
import { ExportForm } from "../export/export-form.tsx";
import { CodeBlock } from "../ui/code.tsx";
import { Limits, Panel } from "../ui/sections.tsx";
import { DownloadKey, KEY_FILE } from "./ledger.tsx";
import { usePeriod } from "./period.tsx";

export function ExportPanels(): ReactNode {
  const { period, control } = usePeriod();
  return (
    <>
      <Panel
        title="Export"
        about="Every record of this workspace in a period, as it was masked. To export only some calls, filter the list of calls and export there. Each export is put on record under your name."
      >
        {control}
        <ExportForm params={() => periodParams(period, Date.now())} />
      </Panel>
      <Panel
        title="Verify a bundle"
        about="This works on any machine, with no collector and no network."
        actions={<DownloadKey />}
      >
        <CodeBlock text={`tooltrail verify BUNDLE --key ${KEY_FILE}`} what="the command" />
        <Limits
          of="a bundle that verifies"
          shows={[
            "Each record in the bundle is in the signed ledger, unchanged.",
            "Whether the bundle is a whole range of the ledger or a selection from it.",
          ]}
          cannot={[
            "That a selection leaves nothing out. Its manifest says so, but that is the collector's word.",
            "Who signed it, unless you had the public key beforehand.",
          ]}
        />
      </Panel>
    </>
  );
}
