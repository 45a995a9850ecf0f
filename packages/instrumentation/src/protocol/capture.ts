import type { Masker, Withheld } from "@tooltrail/masking";
import type { CaptureLevel } from "@tooltrail/record";
import { isObject } from "../json.ts";
import { type MaskedPayload, NO_PAYLOAD } from "../records.ts";
import type { CaptureOptions } from "../types.ts";

interface ToolLevels {
  arguments: CaptureLevel;
  results: CaptureLevel;
  fields: Record<string, CaptureLevel> | undefined;
}

/** Masks each kind of payload at the level configured for it. */
export class Capture {
  readonly #masker: Masker;
  readonly #messages: CaptureLevel;
  readonly #anyTool: ToolLevels;
  readonly #tools: Map<string, ToolLevels>;

  constructor(masker: Masker, options: CaptureOptions = {}) {
    const anyTool = {
      arguments: options.arguments ?? "fields",
      results: options.results ?? "shape",
      fields: options.fields,
    };
    this.#masker = masker;
    this.#messages = options.messages ?? "shape";
    this.#anyTool = anyTool;
    this.#tools = new Map(
      Object.entries(options.tools ?? {}).map(([name, tool]) => [
        name,
        {
          arguments: tool.arguments ?? anyTool.arguments,
          results: tool.results ?? anyTool.results,
          fields: tool.fields ? { ...anyTool.fields, ...tool.fields } : anyTool.fields,
        },
      ]),
    );
  }

  toolArguments(tool: string, value: unknown, schema: unknown, withheld: Withheld): MaskedPayload {
    if (value === undefined) return NO_PAYLOAD;
    const { arguments: level, fields } = this.#tools.get(tool) ?? this.#anyTool;
    return this.#masker.value(value, { level, fields, schema, withheld });
  }

  toolResult(tool: string, result: unknown, withheld: Withheld | undefined): MaskedPayload {
    const { results: level, fields } = this.#tools.get(tool) ?? this.#anyTool;
    return this.#masker.message(result, { level, fields, withheld });
  }

  /** Without `_meta`, which the record's own fields cover and which differs from hop to hop. */
  params(params: unknown, withheld: Withheld): MaskedPayload {
    if (!isObject(params)) return this.message(params, withheld);
    const { _meta, ...rest } = params;
    return Object.keys(rest).length === 0 ? NO_PAYLOAD : this.message(rest, withheld);
  }

  message(value: unknown, withheld?: Withheld): MaskedPayload {
    return value === undefined
      ? NO_PAYLOAD
      : this.#masker.message(value, { level: this.#messages, withheld });
  }
}
