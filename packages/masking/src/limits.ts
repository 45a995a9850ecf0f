/** Every cap on work and output. docs/masking.md states them for users. */

/** Withheld text scanned for tokens, in all, for one value. */
export const MAX_SCANNED_CHARS = 16_384;
/** Scanned beyond the end of kept text, so that a secret lying across the cut is still recognised. */
export const SCAN_MARGIN_CHARS = 1024;
/** A longer string is hashed by its length and its two ends. */
export const MAX_HASHED_CHARS = 1 << 20;
/** Hashed in all for one value. */
export const MAX_TOTAL_HASHED_CHARS = 4 << 20;
/** Past this many findings, only the first of each further class is listed. */
export const MAX_FOUND = 48;

export const DEFAULT_TEXT_CHARS = 2048;
/** The most that a caller can ask to keep, as for the text of a policy. */
export const MAX_TEXT_CHARS = 1 << 20;
export const MAX_CONTENT_CHARS = 8192;
export const MAX_LABEL_CHARS = 128;
export const MAX_IDENTIFIER_CHARS = 128;
export const MAX_URI_CHARS = 2048;
export const MAX_SQL_CHARS = 4096;
export const MAX_ARGUMENTS = 128;

export const MAX_DEPTH = 24;
/** Values looked at before those that are not shown are passed over. Shown ones stop at twice this. */
export const MAX_VISITED_VALUES = 1024;
/** Items shown of an array at `shape`, where the rest would only repeat them. */
export const MAX_SHAPE_ITEMS = 5;
/**
 * What may be shown below `content`: a value costs 1, and a token `TOKEN_COST` more. Arrays stop first,
 * so that a long list does not push out the fields after it.
 */
export const MAX_ARRAY_COST = 192;
export const MAX_OBJECT_COST = 256;
export const TOKEN_COST = 4;
/** No further entry is begun past this size. */
export const SOFT_JSON_CHARS = 16_384;
export const MAX_JSON_CHARS = 65_536;
/** Of JSON nested in a string, only this much is parsed. */
export const MAX_NESTED_JSON_CHARS = 16_384;
