export * from "./details.ts";
export * from "./events.ts";
export * from "./fields.ts";
export * from "./vocabulary.ts";
export * from "./wire.ts";
