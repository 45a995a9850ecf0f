import {
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { get } from "./client.ts";

/** The answer to a GET. `refreshMs` says, from the latest answer, when to ask again. */
export function useAnswer<Answer>(
  path: string,
  refreshMs?: (answer: Answer) => number | false,
): UseQueryResult<Answer> {
  return useQuery({
    queryKey: ["answer", path],
    queryFn: ({ signal }) => get<Answer>(path, signal),
    refetchInterval: ({ state }) => state.data !== undefined && (refreshMs?.(state.data) ?? false),
  });
}

/** A change, which is done once the page shows what came of it. */
export function useChange<Answer, Input = void>(
  change: (input: Input) => Promise<Answer>,
): UseMutationResult<Answer, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    // What was typed, or answered, may be a secret or a person's name.
    gcTime: 0,
    mutationFn: change,
    onSettled: () =>
      client.invalidateQueries({
        predicate: ({ queryKey }) => ["answer", "session"].includes(String(queryKey[0])),
      }),
  });
}
