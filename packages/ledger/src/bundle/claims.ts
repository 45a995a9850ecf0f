import { type Order, type Removal, rowSetOf } from "../orders.ts";
import { countOf, type Range, without } from "../ranges.ts";

/** What became of the indexes of a whole range that have no record in the bundle. */
export interface Absences extends Record<Removal, number> {
  /** No order in the bundle accounts for them. */
  others: Range[];
}

export function explainAbsences(
  shard: number,
  range: Range,
  present: readonly Range[],
  orders: readonly Order[],
): Absences {
  const orderedAs = (removal: Removal): readonly Range[] =>
    rowSetOf(orders.flatMap((order) => (order.removal === removal ? order.ranges : []))).get(shard) ?? [];
  const absent = without([range], present);
  const notErased = without(absent, orderedAs("erased"));
  const others = without(notErased, orderedAs("expired"));
  return {
    erased: countOf(absent) - countOf(notErased),
    expired: countOf(notErased) - countOf(others),
    others,
  };
}

export interface Coverage extends Record<Removal, number> {
  coverage: "range" | "selection";
  /** Of other workspaces. */
  withheld: number;
}

/** What a bundle that verifies does and does not show, as both its report and the verifier say it. */
export function claimsOf({ coverage, erased, expired, withheld }: Coverage): {
  proves: string[];
  doesNotProve: string[];
} {
  const number = (count: number): string => count.toLocaleString("en-US");
  const proves = ["Each record is in the signed ledger at its position, unchanged since it was signed."];
  const doesNotProve: string[] = [];
  if (coverage === "selection") {
    doesNotProve.push(
      "That the selection omits nothing. That these are all the matching calls is the collector's word.",
    );
  } else {
    const exceptions = [
      erased > 0 && `${number(erased)} erased by an order in this file`,
      expired > 0 && `${number(expired)} dropped by an order of retention in this file`,
      withheld > 0 && `${number(withheld)} withheld`,
    ].filter(Boolean);
    proves.push(
      `No position in the range is left out${exceptions.length > 0 ? `, except ${exceptions.join(", ")}` : ""}.`,
    );
    if (withheld > 0)
      doesNotProve.push(
        "That the withheld positions belong to other workspaces. That is the collector's word.",
      );
    doesNotProve.push(
      "That the range begins and ends where the query says, or that every record which arrived outside it was added. That is the collector's word.",
    );
  }
  proves.push("The manifest, the report and the readable copies are as the collector wrote them.");
  doesNotProve.push(
    "That every call reached the collector, or that what a producer reported is true. The completeness report counts what is known to be missing.",
    "Anything, if the signing key was stolen.",
  );
  return { proves, doesNotProve };
}
