export interface Manifest {
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

export function readManifest(folder: string): Manifest;

export function bundle(options: {
  /** Source files, by the name of their output. */
  input: Record<string, string>;
  outDir: string;
  external: readonly string[];
  inlined?: readonly string[];
  formats?: readonly ("esm" | "cjs")[];
}): Promise<void>;
