import type { Call, CallView, Chain, ChainLog, ChainSpan } from "@tooltrail/record/api";

// What a viewer gets. Calls are read without their payloads; this takes out what else may quote one.

function viewForViewer<View extends CallView>(view: View): View {
  return { ...view, resourceUri: null, decision: { ...view.decision, reason: null } };
}

export function callForViewer(call: Call): Call {
  return { ...viewForViewer(call), otherViews: call.otherViews.map(viewForViewer) };
}

/** After its first word, the name of a span is often a URL or a statement. */
function spanForViewer(span: ChainSpan): ChainSpan {
  const name = /^[A-Za-z_.]{1,40}(?= |$)/.exec(span.name)?.[0] ?? "span";
  return { ...span, name, message: null, attributes: {} };
}

export function logForViewer(log: ChainLog): ChainLog {
  return { ...log, message: "", found: [], attributes: {} };
}

export function chainForViewer({ calls, spans, logs, ...rest }: Chain): Chain {
  return {
    ...rest,
    calls: calls.map(callForViewer),
    spans: spans.map(spanForViewer),
    logs: logs.map(logForViewer),
  };
}
