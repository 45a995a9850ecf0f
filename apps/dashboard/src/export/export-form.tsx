import { useMutation } from "@tanstack/react-query";
import type { ExportFormat } from "@tooltrail/record/api";
import { type ReactNode, useEffect, useRef } from "react";
import { send } from "../api/client.ts";
import { formatBytes } from "../text/format.ts";
import { Choices, Form, typed } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { Notice } from "../ui/states.tsx";
import { save } from "./save.ts";

// biome-ignore format: one line for each format
const FORMATS: Record<ExportFormat, { label: string; meaning: string }> = {
  bundle: { label: "Evidence bundle", meaning: "Records, proofs and a readable report. The only format that can be verified." },
  csv: { label: "CSV", meaning: "For a spreadsheet. It carries no proof." },
  jsonl: { label: "JSON Lines", meaning: "One record on each line, for scripts. It carries no proof." },
  ocsf: { label: "OCSF", meaning: "API Activity and Detection Finding events, for a SIEM. It carries no proof." },
};

/** Fetched, not linked: a link would put a searched value in the browser's list of downloads. */
async function download(params: URLSearchParams, signal: AbortSignal): Promise<string> {
  const response = await send(`export?${params}`, { signal });
  const name = /filename="([^"]+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1] ?? "export";
  const file = await response.blob().catch(() => {
    throw new Error("The export broke off, so nothing was saved. The collector's log has the cause.");
  });
  save(name, file);
  return `Downloaded ${name} (${formatBytes(file.size)}).`;
}

interface ExportFormProps {
  /** Asked when the export starts, since a relative range moves. */
  params: () => URLSearchParams;
  onClose?: () => void;
  children?: ReactNode;
}

export function ExportForm({ params, onClose, children }: ExportFormProps): ReactNode {
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const exported = useMutation({
    mutationFn(format: string) {
      running.current = new AbortController();
      return download(new URLSearchParams([["format", format], ...params()]), running.current.signal);
    },
  });
  return (
    <Form
      busy={exported.isPending}
      error={exported.error}
      onSubmit={(form) => exported.mutate(typed(form, "format"))}
      buttons={
        <>
          {onClose && (
            <button type="button" className="control" onClick={onClose}>
              {exported.isSuccess ? "Close" : "Cancel"}
            </button>
          )}
          <button type="submit" className="control primary">
            <Icon name="download" /> {exported.isPending ? "Exporting…" : "Download"}
          </button>
        </>
      }
    >
      {children}
      <Choices legend="Format" name="format" choices={FORMATS} first="bundle" />
      {exported.data && (
        <Notice tone="good" role="status">
          {exported.data}
        </Notice>
      )}
    </Form>
  );
}
