import type { AccessRole } from "@tooltrail/record/api";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { inWorkspace } from "../links.ts";
import { Tag } from "../ui/badges.tsx";
import { Select } from "../ui/fields.tsx";
import { Icon, Logo } from "../ui/icon.tsx";
import { setZone, useZone } from "../ui/time.tsx";
import { Account } from "./account.tsx";
import { useSignedIn } from "./session.ts";
import styles from "./shell.module.css";
import { toggleTheme } from "./theme.ts";

const PAGES: { href: string; label: string; role: AccessRole }[] = [
  { href: "/", label: "Calls", role: "viewer" },
  { href: "/audit/", label: "Audit", role: "auditor" },
  { href: "/settings/", label: "Settings", role: "administrator" },
];

export function TopBar(): ReactNode {
  const pathname = usePathname();
  const zone = useZone();
  const session = useSignedIn();
  return (
    <header className={styles.bar}>
      <span className={styles.brand}>
        <Logo /> Tooltrail
      </span>
      <nav aria-label="Pages">
        {PAGES.filter(({ role }) => session.roles.includes(role)).map(({ href, label }) => (
          <Link key={href} href={inWorkspace(href)} aria-current={pathname === href ? "page" : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      {session.demo && (
        <Tag tone="warn" title="Calls made by the demo's scripted agent, kept apart from your own data">
          Demo data
        </Tag>
      )}
      <WorkspaceSwitch />
      <button
        type="button"
        className="control quiet"
        title="Switch between local time and UTC"
        onClick={() => setZone(zone === "utc" ? "local" : "utc")}
      >
        <Icon name="clock" /> {zone === "utc" ? "UTC" : "Local time"}
      </button>
      <button
        type="button"
        className="control quiet"
        aria-label="Switch theme"
        title="Switch theme"
        onClick={toggleTheme}
      >
        <Icon name="theme" />
      </button>
      <Account />
    </header>
  );
}

function WorkspaceSwitch(): ReactNode {
  const { workspace, workspaces } = useSignedIn();
  const pathname = usePathname();
  // A fresh page keeps nothing of the other workspace in memory. A chain belongs to one workspace.
  const page = PAGES.some(({ href }) => href === pathname) ? pathname : "/";
  return (
    <span className={styles.workspace}>
      <span className="muted">Workspace</span>
      {workspaces.length > 1 ? (
        <Select
          aria-label="Workspace"
          value={workspace}
          onChange={({ target }) =>
            location.assign(`${page}?${new URLSearchParams({ workspace: target.value })}`)
          }
        >
          {workspaces.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      ) : (
        <span className="clip">{workspace}</span>
      )}
    </span>
  );
}
