import type { Session } from "@tooltrail/record/api";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Tag } from "../ui/badges.tsx";
import { Icon, Logo } from "../ui/icon.tsx";
import { setZone, useZone } from "../ui/time.tsx";
import { useSignOut } from "./session.ts";
import styles from "./shell.module.css";
import { toggleTheme } from "./theme.ts";

const PAGES = [{ href: "/", label: "Calls" }];

export function TopBar({ session }: { session: Session }): ReactNode {
  const pathname = usePathname();
  const zone = useZone();
  const signOut = useSignOut();
  return (
    <header className={styles.bar}>
      <span className={styles.brand}>
        <Logo /> Tooltrail
      </span>
      <nav aria-label="Pages">
        {PAGES.map(({ href, label }) => (
          <Link key={href} href={href} aria-current={pathname === href ? "page" : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      {signOut.error && (
        <span role="alert" className="clip">
          <Tag tone="bad">Not signed out: {signOut.error.message}</Tag>
        </span>
      )}
      {session.demo && (
        <Tag tone="warn" title="Calls made by the demo's scripted agent, kept apart from your own data">
          Demo data
        </Tag>
      )}
      <span className={`clip ${styles.workspace}`}>
        <span className="muted">Workspace</span> {session.workspace}
      </span>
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
      <button type="button" className="control quiet" onClick={() => signOut.mutate()}>
        Sign out
      </button>
    </header>
  );
}
