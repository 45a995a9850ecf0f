import type { Metadata } from "next";
import type { ReactNode } from "react";
import "./globals.css";
import { App } from "../shell/app.tsx";
import { APPLY_THEME_SCRIPT } from "../shell/theme.ts";

export const metadata: Metadata = {
  title: { default: "Calls · Tooltrail", template: "%s · Tooltrail" },
  referrer: "no-referrer",
};

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en" suppressHydrationWarning>
      <head>
        <script>{APPLY_THEME_SCRIPT}</script>
      </head>
      <body>
        <noscript>The dashboard needs JavaScript.</noscript>
        <App>{children}</App>
      </body>
    </html>
  );
}
