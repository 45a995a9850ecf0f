"use client";

import type { ReactNode } from "react";
import { useHasRole } from "../shell/session.ts";
import { NeedsRole, SectionedPage } from "../ui/sections.tsx";
import { CompletenessPanel } from "./completeness.tsx";
import { DiskPanel } from "./disk.tsx";
import { ErasePanel } from "./erase.tsx";
import { ErasuresPanel } from "./erasures.tsx";
import { ExportPanels } from "./export.tsx";
import { HoldsPanel } from "./holds.tsx";
import { LedgerPanels } from "./ledger.tsx";
import { RetentionPanel } from "./retention.tsx";
import { VerificationPanel } from "./verification.tsx";

export function AuditPage(): ReactNode {
  const audits = useHasRole("auditor");
  const administers = useHasRole("administrator");
  if (!audits) return <NeedsRole page="Audit" needs="auditor" />;
  return (
    <SectionedPage
      title="Audit"
      sections={{
        verification: { label: "Verification", content: <VerificationPanel /> },
        ledger: { label: "Ledger", content: <LedgerPanels /> },
        completeness: { label: "Completeness", content: <CompletenessPanel /> },
        export: { label: "Export", content: <ExportPanels /> },
        retention: {
          label: "Retention",
          content: (
            <>
              <RetentionPanel />
              <DiskPanel />
            </>
          ),
        },
        holds: { label: "Legal holds", content: <HoldsPanel /> },
        erasure: {
          label: "Erasure",
          content: (
            <>
              {administers && <ErasePanel />}
              <ErasuresPanel />
            </>
          ),
        },
      }}
    />
  );
}
