export * from "./access.ts";
export * from "./audit.ts";
export * from "./call.ts";
export * from "./chain.ts";
export * from "./export.ts";
export * from "./lists.ts";
