import type { Session } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { ROLE_TERMS } from "../text/wording.ts";
import { Icon } from "../ui/icon.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Notice } from "../ui/states.tsx";
import { useSignedIn, useSignOut } from "./session.ts";
import styles from "./shell.module.css";

const METHODS: Record<Session["method"], string> = {
  link: "the printed link",
  admin_token: "the admin token",
  api_token: "an API token",
  oidc: "single sign-on",
};

export function Account(): ReactNode {
  const { user, method, roles, administersAll, workspace } = useSignedIn();
  const signOut = useSignOut();
  const highest = roles.includes("administrator")
    ? (["administrator"] as const)
    : roles.filter((role) => role !== "viewer" || roles.length === 1);
  return (
    <>
      <button
        type="button"
        className={`control quiet ${styles.account}`}
        aria-label={`Account: ${user.name}`}
        popoverTarget="account"
      >
        <Icon name="user" /> <Name text={user.name} />
      </button>
      <div id="account" popover="auto" className={styles.menu}>
        <h2>
          <Recorded text={user.name} />
        </h2>
        <p>
          {highest.map((role) => ROLE_TERMS[role].label).join(" and ")} in{" "}
          {administersAll ? "every workspace" : workspace}
        </p>
        <p className="muted">Signed in with {METHODS[method]}</p>
        <button type="button" className="control" onClick={() => signOut.mutate()}>
          Sign out
        </button>
        {signOut.error && (
          <Notice tone="bad" role="alert">
            Not signed out: {signOut.error.message}
          </Notice>
        )}
      </div>
    </>
  );
}
