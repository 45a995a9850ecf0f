export * from "./claims.ts";
export { BundleFault, type BundleSource } from "./files.ts";
export * from "./format.ts";
export * from "./readable.ts";
export * from "./verify.ts";
