import type { ReactNode } from "react";

const CIRCLE = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0Z";
const SHIELD = "M8 1.8 13 3.6v4.2c0 3-2 5.2-5 6.4-3-1.2-5-3.4-5-6.4V3.6Z";

const PATHS = {
  check: "m3.5 8.5 3 3 6-7",
  cross: "m4 4 8 8M12 4l-8 8",
  ban: `${CIRCLE}M3.8 3.8l8.4 8.4`,
  clock: `${CIRCLE}M8 4.8V8l2.2 1.5`,
  alert: "M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1",
  question: `${CIRCLE}M6.3 6.4c.2-2 3.5-1.9 3.5 0C9.8 7.7 8 7.7 8 9M8 11.2v.1`,
  minus: `${CIRCLE}M5.5 8h5`,
  shield: `${SHIELD}M5.8 8l1.6 1.6 2.8-3.2`,
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0ZM10.3 10.3 14 14",
  chevron: "m6 4 4 4-4 4",
  copy: "M6 6h7.5v7.5H6ZM3.5 10h-1V2.5H10v1",
  theme: `${CIRCLE}M8 2v12M8 5h5M8 8h6M8 11h5`,
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  globe: `${CIRCLE}M2 8h12M8 2c-3.3 3.3-3.3 8.7 0 12 3.3-3.3 3.3-8.7 0-12`,
  database: "M13 4c0 2.7-10 2.7-10 0s10-2.7 10 0v8c0 2.7-10 2.7-10 0V4M3 8c0 2.7 10 2.7 10 0",
  span: "M3 5v6M13 5v6M3 8h10",
  log: "M3 4.5h10M3 8h10M3 11.5h6",
  event: "M9 1.8 3.5 9H8l-1 5.2L12.5 7H8Z",
  download: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10",
  plus: "M8 3.5v9M3.5 8h9",
  lock: "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  user: "M10.7 5.2a2.7 2.7 0 1 1-5.4 0 2.7 2.7 0 0 1 5.4 0ZM3 13.7c.6-4.2 9.4-4.2 10 0",
  call: "M2.5 5.5h10l-2.5-2.5M13.5 10.5h-10L6 13",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg width="14" height="14" viewBox="0 0 16 16" fill="none" aria-hidden="true">
      <path
        d={PATHS[name]}
        stroke="currentColor"
        strokeWidth="1.5"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}

export function Logo({ size = 20 }: { size?: number }): ReactNode {
  return (
    <svg width={size} height={size} aria-hidden="true">
      <image href="/icon.svg" width={size} height={size} />
    </svg>
  );
}
