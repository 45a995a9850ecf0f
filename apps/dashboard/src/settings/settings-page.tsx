"use client";

import type { ReactNode } from "react";
import { useSignedIn } from "../shell/session.ts";
import { NeedsRole, SectionedPage } from "../ui/sections.tsx";
import { IngestKeysPanel } from "./ingest-keys.tsx";
import { GroupRolesPanel, RolesPanel } from "./roles.tsx";
import { TokensPanel } from "./tokens.tsx";
import { WorkspacesPanel } from "./workspaces.tsx";

export function SettingsPage(): ReactNode {
  const { roles, administersAll } = useSignedIn();
  if (!roles.includes("administrator")) return <NeedsRole page="Settings" needs="administrator" />;
  return (
    <SectionedPage
      title="Settings"
      sections={{
        keys: { label: "Ingest keys", content: <IngestKeysPanel /> },
        tokens: { label: "API tokens", content: <TokensPanel /> },
        workspaces: { label: "Workspaces", content: <WorkspacesPanel /> },
        roles: {
          label: "Roles",
          content: (
            <>
              {administersAll && <GroupRolesPanel />}
              <RolesPanel />
            </>
          ),
        },
      }}
    />
  );
}
