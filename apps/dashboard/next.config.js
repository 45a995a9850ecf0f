/** @type {import("next").NextConfig} */
export default {
  output: "export",
  trailingSlash: true,
  agentRules: false,
  // Types are checked by the `typecheck` script, so that a first start does not wait for them.
  typescript: { ignoreBuildErrors: true },
  // The upgrade check would ask the network during a build.
  experimental: { agentUpgrade: false },
};
