/** Markup that this program wrote. Anything else that goes into a page is escaped. */
export class Html {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Content = Html | string | number | false | readonly Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.text;
  if (content === false) return "";
  if (typeof content === "number") return content.toLocaleString("en-US");
  if (typeof content !== "string") return content.map(render).join("");
  // A direction mark would make the text around it read as something else.
  return content
    .replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
    .replace(/\p{Bidi_Control}/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(parts.map((part, place) => part + render(contents[place] ?? false)).join(""));
}

/** A column is aligned as numbers if its first cell is one. */
export function table(headings: readonly string[], rows: readonly (readonly Content[])[]): Html {
  const classOf = (place: number): string => (typeof rows[0]?.[place] === "number" ? "number" : "text");
  return html`<table><thead><tr>${headings.map(
    (heading, place) => html`<th scope="col" class="${classOf(place)}">${heading}</th>`,
  )}</tr></thead><tbody>
${rows.map((cells) => html`<tr>${cells.map((cell, place) => html`<td class="${classOf(place)}">${cell}</td>`)}</tr>\n`)}</tbody></table>`;
}

export const list = (items: readonly Content[]): Html =>
  html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;

const STYLE = new Html(`
@page { margin: 16mm 14mm; @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 8pt sans-serif; } }
body { font: 10pt/1.45 system-ui, sans-serif; color: #111; background: #fff; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
@media print { body { margin: 0; padding: 0; } }
h1 { font-size: 19pt; margin: 0 0 8pt; }
h2 { font-size: 13pt; margin: 18pt 0 6pt; padding-bottom: 2pt; border-bottom: 1px solid #111; }
h3 { font-size: 10.5pt; margin: 10pt 0 3pt; }
h2, h3, h2 + p, h3 + p { break-after: avoid; }
p, ul { margin: 4pt 0; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2pt 14pt; }
dt, small { color: #555; }
dd { margin: 0; }
table { width: 100%; border-collapse: collapse; font-size: 8.5pt; }
th, td { padding: 2.5pt 8pt 2.5pt 0; border-bottom: 1px solid #ccc; text-align: left; vertical-align: top; }
tr { break-inside: avoid; }
small { display: block; font-size: 7.5pt; }
time, .number { white-space: nowrap; font-variant-numeric: tabular-nums; }
.number { text-align: right; }
h3, dd, pre, code, .long { overflow-wrap: anywhere; }
pre, code { font: 8pt/1.4 ui-monospace, monospace; }
pre { white-space: pre-wrap; margin: 4pt 0; padding-left: 8pt; border-left: 2px solid #ccc; }
.whole { break-inside: avoid; }
`);

export function page(title: string, body: Content): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
<main>${body}</main>
</html>
`.text;
}
