import { claimsOf, digestOf, type Manifest } from "@tooltrail/ledger/bundle";
import type { Row } from "@tooltrail/record";
import type { Completeness } from "@tooltrail/record/api";
import { type Content, type Html, html, list, page, table } from "./html.ts";
import type { BundlePlan } from "./plan.ts";
import { operationOf, type PolicyVersion, type Summary, type Tally } from "./summary.ts";

const MAX_TABLE_ROWS = 100;
const MAX_CELL_CHARS = 300;
const MAX_UNBROKEN_CHARS = 24;

interface Facts {
  manifest: Omit<Manifest, "contents">;
  plan: BundlePlan;
  summary: Summary;
  completeness: Completeness;
}

const timeOf = (at: string | number): Html =>
  html`<time>${new Date(at).toISOString().slice(0, 19).replace("T", " ")}</time>`;

/** A long value may break anywhere, and a short one stays whole. */
function value(text: string): Content {
  if (text.length <= MAX_UNBROKEN_CHARS) return text;
  const shown = text.length > MAX_CELL_CHARS ? `${text.slice(0, MAX_CELL_CHARS)}…` : text;
  return html`<span class="long">${shown}</span>`;
}

const stacked = (main: Content, ...notes: string[]): Content => [
  main,
  notes.filter(Boolean).map((note) => html`<small>${value(note)}</small>`),
];

const placeOf = (row: Row): Content =>
  stacked(timeOf(row.startedAt / 1000), `record ${row.shard}-${row.index}`);

const firstOf = (shown: number, total: number, where: string): Content =>
  shown < total && html` These are the first ${shown} of ${total}; all are in <code>${where}</code>.`;

function overview({ manifest, summary: { kinds } }: Facts): Html {
  const query = Object.entries(manifest.query).map(
    ([name, given]) => html`<div>${name}: <code>${[given].flat().join(", ")}</code></div>`,
  );
  const holds =
    manifest.calls === null
      ? "A whole range of the ledger"
      : html`A selection. Matching calls: ${manifest.calls}`;
  return html`<h1>Tooltrail evidence report</h1>
<dl>
<dt>Holds</dt><dd><strong>${holds}</strong></dd>
<dt>Query</dt><dd>${query.length > 0 ? query : "Everything"}</dd>
<dt>Records</dt><dd>${manifest.records} (of calls ${kinds.call}, spans ${kinds.span}, logs ${kinds.log}, events ${kinds.event})</dd>
<dt>Workspace</dt><dd>${manifest.workspace}</dd>
<dt>Exported</dt><dd>${timeOf(manifest.exportedAt)} by ${manifest.exportedBy}. All times are in UTC.</dd>
<dt>Export id</dt><dd><code>${manifest.id}</code></dd>
</dl>`;
}

function proof({ plan }: Facts): Html {
  const { proves, doesNotProve } = claimsOf(plan);
  return html`<h2>What the bundle proves</h2>
<p>This report is the collector's word, and proves nothing alone. Get the public key by another route than
the bundle, and run <code>tooltrail verify BUNDLE --key FILE</code>. Check that it prints the export id above.</p>
<h3>If it verifies</h3>${list(proves)}
<h3>It does not prove</h3>${list(doesNotProve)}`;
}

const ENDINGS = {
  running: "Still running",
  exited: "Signed off",
  lost: "Died; journal recovered",
  silent: "Fell silent; the rest is unknown",
  removed: "Last record removed",
};

function completenessOf({ completeness }: Facts): Html {
  const { complete, expected, stored, removed, missing, unnumbered, producerCount } = completeness;
  const shown = completeness.producers.slice(0, MAX_TABLE_ROWS);
  const rows = shown.map((each) => [
    stacked(value(each.service), each.host, each.producer),
    timeOf(each.lastSeenAt),
    ENDINGS[each.ending],
    each.expected,
    each.stored,
    each.removed,
    each.missing,
  ]);
  return html`<h2>Completeness</h2>
<p><strong>${complete ? "Nothing is known to be missing." : "Records are missing, or may be."}</strong>
By their own numbering, the workspace's producers made ${expected} records in the period: ${stored} stored, ${removed} removed
and ${missing} missing.${unnumbered > 0 && html` Other SDKs sent ${unnumbered} more, and their completeness cannot be known.`}${firstOf(shown.length, producerCount, "completeness.json")}</p>
${rows.length > 0 && table(["Producer", "Last seen", "Ending", "Expected", "Stored", "Removed", "Missing"], rows)}`;
}

function findings({ summary }: Facts): Html {
  const rows = summary.findings.map(({ row, finding }) => [
    placeOf(row),
    value(row.service),
    stacked(finding.title, row.kind === "call" ? operationOf(row) : row.message),
  ]);
  return html`<h2>Findings</h2>
<p>Findings among these records: ${summary.findingCount}.${firstOf(rows.length, summary.findingCount, "records/")}</p>
${rows.length > 0 && table(["Time", "Service", "Finding"], rows)}`;
}

const totalOf = ({ ok, denied, other }: Tally): number => ok + denied + other;

function activity({ summary }: Facts): Content {
  const busiest = [...summary.tallies.values()]
    .sort((a, b) => totalOf(b) - totalOf(a))
    .slice(0, MAX_TABLE_ROWS);
  const rest = busiest.reduce((left, tally) => left - totalOf(tally), summary.endedCalls);
  const rows = busiest.map((each) => [
    value(each.service),
    each.side,
    value(each.operation),
    each.ok,
    each.denied,
    each.other,
  ]);
  return (
    rows.length > 0 &&
    html`<h2>Activity</h2>
<p>Records of calls that ended, by who observed them. A call that both sides saw is counted under each.${rest > 0 && html` Records of rarer operations, which are not shown: ${rest}.`}</p>
${table(["Observer", "Side", "Tool or method", "Succeeded", "Denied", "Ended otherwise"], rows)}`
  );
}

function decisionOf({ effect, enforced, rule, policy }: Row): Content {
  if (effect === "" || effect === "none") return "No check seen";
  return stacked(enforced ? effect : `${effect} (not enforced)`, [policy, rule].filter(Boolean).join(": "));
}

function calls({ summary }: Facts): Content {
  const rows = summary.calls
    .toSorted((a, b) => a.startedAt - b.startedAt)
    .map((row) => [
      placeOf(row),
      stacked(value(row.service), row.side),
      stacked(value(row.user || row.agent || "Unknown"), row.user && row.agent, row.assurance),
      stacked(value(operationOf(row)), row.arguments),
      decisionOf(row),
      row.outcome,
    ]);
  return (
    rows.length > 0 &&
    html`<h2>Records of calls</h2>
<p>Each is one observer's word on a call.${firstOf(rows.length, summary.kinds.call, "records/")}</p>
${table(["Started", "Observer", "Caller", "Tool or method", "Decision", "Outcome"], rows)}`
  );
}

function policy({ name, digest, file, text }: PolicyVersion): Html {
  const differs = text !== undefined && digest !== `sha256:${digestOf(text)}`;
  return html`<h3>${name}</h3>
<p><code>${digest}</code>${differs && " The text on record has another digest, as it does when values in it were masked."}</p>
${text === undefined ? html`<p>Its text is in <code>${file}</code>.</p>` : html`<pre>${text}</pre>`}`;
}

function policies({ plan, summary }: Facts): Html {
  const versions = [...summary.policies.values()];
  const known = new Set(versions.map(({ digest }) => digest));
  const unknown = plan.policyDigests.filter((digest) => !known.has(digest));
  return html`<h2>Policies</h2>
${versions.length + unknown.length === 0 && html`<p>No record names a policy's version.</p>`}
${unknown.length > 0 && html`<p><strong>These versions decided calls, but their text is not on record:</strong></p>${list(unknown.map((digest) => html`<code>${digest}</code>`))}`}
${versions.map(policy)}`;
}

function checkpoints({ manifest: { shards } }: Facts): Content {
  const described = shards.map(
    ({ shard, records, range, checkpoint }) => html`<div class="whole"><h3>Shard ${shard}</h3>
<p>Records: ${records}.${range !== null && range.end > range.start && html` The whole range is positions ${range.start} to ${range.end - 1}.`}</p>
<pre>${checkpoint}</pre></div>`,
  );
  return shards.length > 0 && html`<h2>Checkpoints</h2>${described}`;
}

const SECTIONS = [overview, proof, completenessOf, findings, activity, calls, policies, checkpoints];

export function renderReport(facts: Facts): string {
  return page(
    `Tooltrail evidence ${facts.manifest.id}`,
    SECTIONS.map((section) => [section(facts), "\n"]),
  );
}
