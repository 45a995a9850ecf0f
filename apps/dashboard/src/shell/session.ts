import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import { QueryCache, QueryClient, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Session } from "@tooltrail/record/api";
import { useEffect, useState } from "react";
import { get, hasStatus, send } from "../api/client.ts";
import { codeInHash } from "./sign-in-code.ts";

const SESSION_KEY = ["session"];

/** Any answer of 401 signs the page out, and takes what it had loaded with it. */
export function createQueryClient(): QueryClient {
  const client: QueryClient = new QueryClient({
    queryCache: new QueryCache({
      onError(error) {
        if (!hasStatus(error, 401)) return;
        client.setQueryData(SESSION_KEY, null);
        client.removeQueries({ predicate: (query) => query.queryKey[0] !== SESSION_KEY[0] });
      },
    }),
    defaultOptions: {
      // The collector is usually on loopback, where being offline means nothing.
      queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
      mutations: { networkMode: "always" },
    },
  });
  return client;
}

interface SessionState {
  /** Its data is null when signed out. */
  session: UseQueryResult<Session | null>;
  signIn: UseMutationResult<void, Error, string>;
  /** A link's code is being exchanged, so the signed-out page would only flash. */
  openingLink: boolean;
}

export function useSession(): SessionState {
  const client = useQueryClient();
  const [openingLink, setOpeningLink] = useState(true);
  const session = useQuery({
    queryKey: SESSION_KEY,
    enabled: !openingLink,
    queryFn: ({ signal }) => get<Session | null>("session", signal),
  });
  const signIn = useMutation({
    gcTime: 0,
    async mutationFn(code: string) {
      const headers = { "content-type": "application/json" };
      await send("session", { method: "POST", headers, body: JSON.stringify({ code }) });
      await client.resetQueries();
    },
  });

  const { mutate } = signIn;
  useEffect(() => {
    function openLink(): void {
      const code = codeInHash(location.hash);
      setOpeningLink(code !== null);
      if (code === null) return;
      history.replaceState(null, "", location.pathname + location.search);
      mutate(code, { onSettled: () => setOpeningLink(false) });
    }
    // Next.js starts to watch `replaceState` in a later effect; before that it would put the hash back.
    queueMicrotask(openLink);
    addEventListener("hashchange", openLink);
    return () => removeEventListener("hashchange", openLink);
  }, [mutate]);

  return { session, signIn, openingLink };
}

export function useSignOut(): UseMutationResult<void, Error, void> {
  return useMutation({
    async mutationFn() {
      await send("session", { method: "DELETE" });
      // A fresh page keeps nothing of the record or of a search in memory.
      location.reload();
    },
  });
}
