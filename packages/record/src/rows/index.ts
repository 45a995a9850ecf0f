export { decodeRows } from "./decode.ts";
export { CONTENT_FIELDS, ENCODED_FIELDS, encodeContent, encodeRows } from "./encode.ts";
export { blankRow, ROW_OVERHEAD_BYTES, rowBytes } from "./row.ts";
