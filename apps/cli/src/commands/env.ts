import type { Command } from "commander";

export function addEnvCommand(program: Command): void {
  program
    .command("env")
    .description("Print the OTEL_ variables that send any OpenTelemetry SDK to the collector")
    .option("--grpc", "for OTLP/gRPC in place of OTLP/HTTP", false)
    .option("--json", "as a JSON object, for the env of a host's MCP configuration", false)
    .addHelpText("after", '\nThey hold the ingest key. In a shell: eval "$(tooltrail env)"')
    .action(async ({ grpc, json }: { grpc: boolean; json: boolean }) => {
      const { otelVariables } = await import("../otel-variables.ts");
      const variables = otelVariables(grpc);
      if (json) return console.log(JSON.stringify(variables, null, 2));
      for (const [name, value] of Object.entries(variables))
        console.log(`export ${name}='${value.replaceAll("'", "'\\''")}'`);
    });
}
