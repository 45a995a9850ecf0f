import type { Metadata } from "next";

export const metadata: Metadata = { title: "Chain" };

export { ChainPage as default } from "../../chain/chain-page.tsx";
