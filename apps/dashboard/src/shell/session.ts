import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import {
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { AccessRole, Session } from "@tooltrail/record/api";
import { createContext, use, useEffect, useState } from "react";
import { get, hasStatus, post, send } from "../api/client.ts";
import { codeInHash, errorInHash } from "./sign-in-code.ts";

const SESSION_KEY = ["session"];

/** Any answer of 401 signs the page out, and takes what it had loaded with it. */
export function createQueryClient(): QueryClient {
  function onError(error: Error): void {
    if (!hasStatus(error, 401)) return;
    client.setQueryData(SESSION_KEY, null);
    client.removeQueries({ predicate: (query) => query.queryKey[0] !== SESSION_KEY[0] });
  }
  const client: QueryClient = new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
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
  /** From a single sign-on that came back without a session. */
  refusal: string | null;
}

export function useSession(): SessionState {
  const client = useQueryClient();
  const [openingLink, setOpeningLink] = useState(true);
  const [refusal, setRefusal] = useState<string | null>(null);
  const session = useQuery({
    queryKey: SESSION_KEY,
    enabled: !openingLink,
    queryFn: ({ signal }) => get<Session | null>("session", signal),
  });
  const signIn = useMutation({
    gcTime: 0,
    async mutationFn(code: string) {
      await post("session", { code });
      setRefusal(null);
      await client.resetQueries();
    },
  });

  const { mutate } = signIn;
  useEffect(() => {
    function openLink(): void {
      const code = codeInHash(location.hash);
      setOpeningLink(code !== null);
      const error = errorInHash(location.hash);
      if (code === null && error === null) return;
      history.replaceState(null, "", location.pathname + location.search);
      setRefusal(error);
      if (code !== null) mutate(code, { onSettled: () => setOpeningLink(false) });
    }
    // Next.js starts to watch `replaceState` in a later effect; before that it would put the hash back.
    queueMicrotask(openLink);
    addEventListener("hashchange", openLink);
    return () => removeEventListener("hashchange", openLink);
  }, [mutate]);

  return { session, signIn, openingLink, refusal };
}

export const SessionContext = createContext<Session | null>(null);

export function useSignedIn(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("This part of the page needs a session.");
  return session;
}

/** Decides only what is offered. The collector checks every request itself. */
export function useHasRole(role: AccessRole): boolean {
  return useSignedIn().roles.includes(role);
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
