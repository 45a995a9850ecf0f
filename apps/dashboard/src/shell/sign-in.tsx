import type { SignInOptions } from "@tooltrail/record/api";
import { type ReactNode, useState } from "react";
import { useAnswer } from "../api/use-answer.ts";
import { Logo } from "../ui/icon.tsx";
import { Notice } from "../ui/states.tsx";
import styles from "./shell.module.css";
import { codeInPasted } from "./sign-in-code.ts";

interface SignInProps {
  onCode: (code: string) => void;
  busy: boolean;
  error: string | null;
}

export function SignIn({ onCode, busy, error }: SignInProps): ReactNode {
  const [pasted, setPasted] = useState("");
  const oidc = useAnswer<SignInOptions>("sign-in").data?.oidc;
  const next = new URLSearchParams({ next: location.pathname + location.search });
  return (
    <main className={styles.signIn}>
      <Logo size={32} />
      <h1>Sign in to Tooltrail</h1>
      {oidc && (
        <a href={`${oidc.startUrl}?${next}`} className="control primary">
          Sign in with single sign-on
        </a>
      )}
      <p className="muted">
        {oidc ? "Or run" : "Run"} <code>tooltrail up</code> and open the link that it prints, or paste that
        link or a token here.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onCode(codeInPasted(pasted));
        }}
      >
        <label htmlFor="code">Link or token</label>
        <input
          id="code"
          className="control"
          required
          autoComplete="off"
          spellCheck={false}
          value={pasted}
          onChange={(event) => setPasted(event.target.value)}
        />
        <button type="submit" className={oidc ? "control" : "control primary"} disabled={busy}>
          Sign in
        </button>
      </form>
      {error && (
        <Notice tone="bad" role="alert">
          {error}
        </Notice>
      )}
    </main>
  );
}
