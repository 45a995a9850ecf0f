export { MaskingConfigError } from "./errors.ts";
export { createMasker, generateMaskKey } from "./masker.ts";
export type {
  CaptureLevel,
  MaskedText,
  MaskedValue,
  Masker,
  MaskerOptions,
  TextOptions,
  ValueOptions,
} from "./types.ts";
export { createWithheld, type Withheld } from "./withheld.ts";
