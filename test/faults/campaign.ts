import { Random } from "../../bench/support/random.ts";
import { median } from "../../bench/support/report.ts";
import { poll } from "../support/poll.ts";
import { Checker, type Finding } from "./checker.ts";
import { Load, SERVICE } from "./load.ts";
import { type Fault, isReady, PATIENCE_MS, query, type Rig, type Site } from "./rig.ts";

/** From the second quarter of the rounds to the last, when a heap has long found its size. */
const ALLOWED_GROWTH = { share: 0.25, mib: 48 };

export interface Outcome {
  rounds: { fault: string; remark: string | undefined; recoveryMs: number }[];
  totals: Record<string, number>;
  memory: { process: string; earlyMiB: number; lateMiB: number }[];
}

/** Every fault once in a seeded order, and so on until there are enough. */
export function deal<Card>(deck: readonly Card[], count: number, random: Random): Card[] {
  const dealt: Card[] = [];
  for (let left: Card[] = []; dealt.length < count; ) {
    if (left.length === 0) left = [...deck];
    dealt.push(...left.splice(random.int(0, left.length - 1), 1));
  }
  return dealt;
}

function failOn(problems: (Finding | string)[]): void {
  const lines = problems.map((each) => (typeof each === "string" ? each : `${each.kind}: ${each.detail}`));
  if (lines.length > 0) throw new Error(`${lines.length} findings:\n${lines.slice(0, 12).join("\n")}`);
}

/** Strikes one rig under load, checks it after each round and at the end, and throws at the first finding. */
export async function runRounds<Target extends Rig>(
  site: Site,
  rig: Target,
  faults: Fault<Target>[],
  seed: number,
): Promise<Outcome> {
  const random = new Random(seed);
  const load = new Load(rig.ingests, new Random(seed + 1));
  site.onClose(() => load.abandon());
  const checker = new Checker(rig, load);
  /** The longest wait of the round, whether while its fault lasted or after. */
  let recoveryMs = 0;
  async function caughtUp(): Promise<number> {
    const startedMs = performance.now();
    const untilMs = await checker.caughtUp();
    recoveryMs = Math.max(recoveryMs, performance.now() - startedMs);
    return untilMs;
  }
  const collectors = rig.services.filter((service) => service !== rig.store || service === rig.api);
  const mishaps = (): string[] => [...rig.services.flatMap(({ crashes }) => crashes), ...load.problems];
  const rounds: Outcome["rounds"] = [];
  const residentMiB: number[][] = [];
  await caughtUp();

  for (const { name, strike } of faults) {
    const label = `${rounds.length + 1}/${faults.length} ${name}`;
    recoveryMs = 0;
    try {
      const remark = (await strike({ rig, load, random, caughtUp })) ?? undefined;
      failOn([...(await checker.check(await caughtUp())), ...mishaps()]);
      for (const service of collectors)
        await poll(`${service.name} to be ready`, () => isReady(service), PATIENCE_MS);
      residentMiB.push(await Promise.all(rig.watched.map((service) => service.residentMiB())));
      rounds.push({ fault: name, remark, recoveryMs });
      const said = `${label}${remark ? `, ${remark}` : ""}: caught up in ${(recoveryMs / 1000).toFixed(1)} s`;
      console.log(`${process.uptime().toFixed(0).padStart(5)} s  ${said}`);
    } catch (cause) {
      throw new Error([`Round ${label} failed.`, ...mishaps()].join("\n"), { cause });
    }
  }

  load.stopMaking();
  failOn(await checker.check(await checker.caughtUp()));
  await load.abandon();
  const { findings, stored, signed } = await Checker.checkAll(rig, load);
  const memory = rig.watched.map(({ name }, place) => {
    const quarter = (number: number): number => {
      const [from, to] = [number - 1, number].map((edge) => (edge * residentMiB.length) / 4);
      const samples = residentMiB.slice(Math.floor(from ?? 0), Math.ceil(to ?? 0));
      return Math.round(median(samples.map((sample) => sample[place] ?? 0)));
    };
    return { process: name, earlyMiB: quarter(2), lateMiB: quarter(4) };
  });
  const grown = memory
    .filter(
      ({ earlyMiB, lateMiB }) => !(lateMiB <= earlyMiB * (1 + ALLOWED_GROWTH.share) + ALLOWED_GROWTH.mib),
    )
    .map(({ process, earlyMiB, lateMiB }) => `${process} grew from ${earlyMiB} to ${lateMiB} MiB`);
  failOn([...findings, ...mishaps(), ...grown]);
  await proveThatChecksFail(rig, load, checker);
  return { rounds, memory, totals: { sent: load.made.length, stored, signed, ...load.counts } };
}

/** Deletes one stored call and doubles another, which the checks must then report. */
async function proveThatChecksFail(rig: Rig, load: Load, running: Checker): Promise<void> {
  const [lost, doubled] = load.made
    .filter(({ tool }) => tool)
    .map(({ id }) => `service = '${SERVICE}' AND spanId = unhex('${id}')`);
  await query(rig, `ALTER TABLE records DELETE WHERE ${lost} SETTINGS mutations_sync = 1`);
  await query(
    rig,
    `INSERT INTO records SELECT * REPLACE ('doubled' AS tool) FROM records WHERE ${doubled} SETTINGS async_insert = 0`,
  );
  const findings = [...(await running.check(0)), ...(await Checker.checkAll(rig, load)).findings];
  const expected: Finding["kind"][] = ["lost", "twice", "index", "rewritten", "facet", "ledger"];
  const unnoticed = expected.filter((kind) => !findings.some((finding) => finding.kind === kind));
  failOn(unnoticed.map((kind) => `The check "${kind}" passed a trail that was damaged on purpose.`));
}
