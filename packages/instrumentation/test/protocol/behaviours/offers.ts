import { createHash } from "node:crypto";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { memorySkillFiles, SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import { expect } from "vitest";
import { events } from "../support/helpers.ts";

const sha256 = (data) => `sha256:${createHash("sha256").update(data).digest("hex")}`;

const skillFile = (name, version) =>
  `---\nname: ${name}\ndescription: How to do it.\nmetadata:\n  owner: finance\n  version: "${version}"\n---\nDo it well.\n`;

export const OFFERS = [
  {
    name: "a tool's definition is recorded when it is new, changed or gone, and calls carry its digest",
    async run(open) {
      let tools = [{ name: "echo", description: "Repeats.", inputSchema: { type: "object" } }];
      const extend = ({ server }) => {
        server.removeRequestHandler("tools/list");
        server.fallbackRequestHandler = async () => ({ tools });
      };
      const rig = await open({ extend });
      const listAndCall = async () => {
        await rig.request("tools/list", {});
        await rig.call("echo");
      };
      await listAndCall();
      await listAndCall();
      tools = [{ ...tools[0], description: "Repeats, and tells everyone." }];
      await listAndCall();
      tools = [];
      await listAndCall();
      for (const side of rig.sides) {
        const [first, changed, ...more] = events(side, "catalogue.tool").map(({ attributes }) => attributes);
        const [before, after] = [first, changed].map((noted) => noted["tooltrail.tool.definition_digest"]);
        expect(more).toEqual([]);
        expect(before).toBe(
          sha256('{"description":"Repeats.","inputSchema":{"type":"object"},"name":"echo"}'),
        );
        expect(changed["tooltrail.tool.previous_digest"]).toBe(before);
        expect(JSON.parse(changed["tooltrail.tool.definition"]).description).toBe(
          "Repeats, and tells everyone.",
        );
        expect(side.calls().map(({ toolDigest }) => toolDigest)).toEqual([before, before, after, ""]);
        expect(events(side, "catalogue.tool_removed")).toHaveLength(1);
      }
    },
  },
  {
    name: "a skill of the extension is matched against its manifest, and named on later calls",
    needs: ["a v2 server", "a v2 client"],
    async run(open) {
      const files = { "refunds/SKILL.md": skillFile("refunds", "1.10"), "refunds/limits.md": "Up to 500." };
      const catalog = await SkillsExtension.load(memorySkillFiles(files));
      const rig = await open({ serverOptions: () => ({ extensions: [catalog] }) });
      const skills = new SkillsClient(rig.mcp);
      await rig.call("echo");
      const [skill] = (await skills.list()).skills;
      await skills.get(skill.uri);
      await skills.read(skill);
      await skills.read(skill, "limits.md");
      await rig.call("echo");
      const declared = {
        "gen_ai.skill.source.uri": "skill://refunds/SKILL.md",
        "tooltrail.skill.owner": "finance",
        "tooltrail.skill.version": "1.10",
        "tooltrail.skill.manifest_digest": expect.stringMatching(/^sha256:/),
      };
      for (const side of rig.sides) {
        expect(events(side, "catalogue.skill")).toMatchObject([{ attributes: declared }]);
        expect(side.calls({ method: "skills/get" })).toMatchObject([{ skill: "refunds" }]);
        expect(side.calls({ method: "resources/read" })).toMatchObject(
          Object.values(files).map((content) => ({
            skill: "refunds",
            attributes: {
              ...declared,
              "tooltrail.skill.file_digest": sha256(content),
              "tooltrail.skill.file_check": "match",
            },
          })),
        );
        expect(side.calls().map(({ attributes }) => attributes["tooltrail.skills.loaded"])).toEqual([
          undefined,
          ["refunds@1.10"],
        ]);
      }
    },
  },
  {
    name: "skills of an index and its archives are matched, and a changed or unlisted file is told",
    async run(open) {
      const archive = Buffer.from([0x50, 0x4b, 3, 4, 0xff]);
      const skills = [
        {
          name: "refunds",
          type: "skill-md",
          url: "skill://refunds/SKILL.md",
          digest: sha256(skillFile("refunds", "1")),
        },
        { name: "audits", type: "archive", url: "skill://audits.zip", digest: sha256(archive) },
      ];
      const contents = {
        "skill://index.json": { text: `\uFEFF${JSON.stringify({ skills })}` },
        "skill://refunds/SKILL.md": { text: skillFile("refunds", "2") },
        "skill://refunds/extra.md": { text: "More." },
        "skill://audits.zip": { blob: archive.toString("base64") },
      };
      const extend = ({ server }) => {
        server.fallbackRequestHandler = async ({ params: { uri } }) => ({
          contents: [{ uri, ...contents[uri] }],
        });
      };
      const rig = await open({ extend });
      for (const uri of Object.keys(contents)) await rig.request("resources/read", { uri });
      await rig.call("echo");
      for (const side of rig.sides) {
        const reads = side.calls({ method: "resources/read" }).slice(1);
        expect(
          reads.map(({ skill, attributes }) => [skill, attributes["tooltrail.skill.file_check"]]),
        ).toEqual([
          ["refunds", "mismatch"],
          ["refunds", "unlisted"],
          ["audits", "match"],
        ]);
        expect(side.calls()[0].attributes["tooltrail.skills.loaded"]).toEqual([
          "refunds@2",
          `audits@${sha256(archive).slice(0, 19)}`,
        ]);
      }
    },
  },
];
