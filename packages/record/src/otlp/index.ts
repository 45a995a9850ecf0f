export type { DecodeLimits } from "./allowance.ts";
export {
  CONTENT_TYPES,
  type Encoding,
  encodeFailure,
  encodeSuccess,
  type PartialSuccess,
} from "./answers.ts";
export { decodeJson } from "./decode-json.ts";
export { decodeProtobuf } from "./decode-protobuf.ts";
export {
  type Attributes,
  OtlpError,
  type OtlpRecord,
  SEVERITY_LEVELS,
  type Signal,
  STATUS_ERROR,
  toObject,
  type Value,
} from "./model.ts";
