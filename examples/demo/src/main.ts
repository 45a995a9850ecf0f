// Starts the servers, runs the agent against them and stops them again.
import { runAgent } from "./agent.ts";
import { exitWithParent, startService } from "./shared/processes.ts";
import { issueToken } from "./shared/tokens.ts";

exitWithParent();

const supportAgent = issueToken("support-agent", "user-17");
const reportingAgent = issueToken("reporting-agent", "user-23");
const supportServer = issueToken("support-server");

const payments = await startService(new URL("payments-api.js", import.meta.url));
const billing = await startService(new URL("billing.js", import.meta.url), {
  ACCEPTED_TOKENS: JSON.stringify([supportServer]),
  PAYMENTS_URL: payments.url,
});
const support = await startService(new URL("support.js", import.meta.url), {
  ACCEPTED_TOKENS: JSON.stringify([supportAgent, reportingAgent]),
  BILLING_URL: billing.url,
  BILLING_TOKEN: supportServer.token,
});

await runAgent({
  supportUrl: support.url,
  tokens: {
    support: supportAgent.token,
    reporting: reportingAgent.token,
    revoked: issueToken("support-agent").token,
  },
  killBillingMidCall() {
    payments.process.on("message", (news) => {
      if (String(news).endsWith("/statement")) billing.process.kill("SIGKILL");
    });
  },
});

await Promise.all([support.stop(), billing.stop(), payments.stop()]);
