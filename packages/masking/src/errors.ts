/** A mask key, pattern or key rule that cannot be used. The message names the cure. */
export class MaskingConfigError extends Error {
  override readonly name = "MaskingConfigError";
}
