"use client";

import type { ReactNode } from "react";
import { Failure } from "../ui/states.tsx";

export default function ErrorPage({ error, reset }: { error: Error; reset: () => void }): ReactNode {
  return <Failure title="This page could not be drawn" error={error} onRetry={reset} />;
}
