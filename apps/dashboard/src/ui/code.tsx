import { type ReactNode, useEffect, useState } from "react";
import { formatCount } from "../text/format.ts";
import { jsonTokens } from "../text/json.ts";
import { Icon } from "./icon.tsx";
import { Recorded } from "./recorded.tsx";
import styles from "./ui.module.css";

const FOLDED_LINES = 30;
const CONFIRM_MS = 1500;

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), CONFIRM_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  // Browsers offer no clipboard over plain HTTP, except on loopback.
  if (!navigator.clipboard) return null;
  return (
    <button
      type="button"
      className={styles.copy}
      aria-label={copied ? "Copied" : `Copy ${what}`}
      title={`Copy ${what}`}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
    >
      <Icon name={copied ? "check" : "copy"} />
    </button>
  );
}

export function CodeBlock({
  text,
  what,
  children,
}: {
  text: string;
  what: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={styles.code}>
      <pre>{children ?? <Recorded text={text} multiline />}</pre>
      <CopyButton text={text} what={what} />
    </div>
  );
}

export function JsonView({ value, what }: { value: unknown; what: string }): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const json = JSON.stringify(value ?? null, null, 2);
  const lines = json.split("\n");
  const folded = !unfolded && lines.length > FOLDED_LINES * 1.5;
  return (
    <CodeBlock text={json} what={what}>
      {jsonTokens(folded ? lines.slice(0, FOLDED_LINES).join("\n") : json).map(({ kind, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: tokens never change places
        <span key={index} data-json={kind}>
          {kind === "key" || kind === "string" ? <Recorded text={text} /> : text}
        </span>
      ))}
      {folded && (
        <button type="button" className={styles.unfold} onClick={() => setUnfolded(true)}>
          Show all {formatCount(lines.length, "line")}
        </button>
      )}
    </CodeBlock>
  );
}
