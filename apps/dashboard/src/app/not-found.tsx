import type { ReactNode } from "react";
import { NotFound } from "../ui/states.tsx";

export default function NotFoundPage(): ReactNode {
  return <NotFound title="There is no such page" />;
}
