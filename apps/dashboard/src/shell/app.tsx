"use client";

import { QueryClientProvider } from "@tanstack/react-query";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, Suspense, useState } from "react";
import { hasStatus } from "../api/client.ts";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { createQueryClient, SessionContext, useSession } from "./session.ts";
import styles from "./shell.module.css";
import { SignIn } from "./sign-in.tsx";
import { TopBar } from "./top-bar.tsx";

export function App({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <div className={styles.app}>
        <SignedIn>{children}</SignedIn>
      </div>
    </QueryClientProvider>
  );
}

/** Signing in happens in place, so the address that was asked for is still there afterwards. */
function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const { session, signIn, openingLink, refusal } = useSession();
  if (openingLink || session.isPending) return <Loading what="Tooltrail" />;
  if (session.data) {
    return (
      <SessionContext value={session.data}>
        <TopBar />
        <main className={styles.main}>
          <Suspense>
            <NuqsAdapter>{children}</NuqsAdapter>
          </Suspense>
        </main>
      </SessionContext>
    );
  }
  if (session.error && (hasStatus(session.error, 403) || hasStatus(session.error, 404))) {
    return (
      <Empty title="This workspace is not open to you">
        <p role="alert">{session.error.message}</p>
        <a href="/" className="control">
          Go to your own
        </a>
      </Empty>
    );
  }
  if (session.error) {
    return <Failure title="Tooltrail could not be reached" error={session.error} onRetry={session.refetch} />;
  }
  return <SignIn onCode={signIn.mutate} busy={signIn.isPending} error={signIn.error?.message ?? refusal} />;
}
