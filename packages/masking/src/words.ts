import { lazy } from "./cache.ts";

const NON_ASCII = /[\u0080-\uffff]/;
const ACCENTS = /[\u0300-\u036f]/g;
const WORD = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g;

export function withoutAccents(text: string): string {
  return NON_ASCII.test(text) ? text.normalize("NFD").replace(ACCENTS, "") : text;
}

/** The lower-case words of a name in any convention: `userID`, `user_id` and `User-Id` are alike. */
export function wordsOf(name: string): string[] {
  return (
    withoutAccents(name)
      .match(WORD)
      ?.map((word) => word.toLowerCase()) ?? []
  );
}

export function wordSet(words: string): () => ReadonlySet<string> {
  return lazy(() => new Set(words.trim().split(/\s+/)));
}

const STATUS = `
  abort aborted accept accepted access active allow allowed already approval approved argument auth
  authenticated authorized available bad blocked busy cancel canceled cancelled changed client closed
  complete completed conflict connected connection created critical deadline debug decline declined
  degraded deleted delivered denied deny disabled disconnected done down draft duplicate empty enabled
  error exceeded exception exhausted exist exists expired fail failed failure false fatal finished
  forbidden found gateway gone healthy hit idle implemented in inactive incomplete incorrect info input
  insufficient internal invalid large limit limited locked malformed many match merged mismatch miss
  missing modified network no none not null off offline ok on online open out paid params partial passed
  paused pending permission precondition processing progress queued quota range rate ready refused rejected
  request required resolved resource results retry revoked running scheduled sent server service shipped
  skipped started stopped succeeded success successful supported suspended throttled timed timeout too true
  unauthenticated unauthorized unavailable unchanged undefined unexpected unhealthy unknown unreachable
  unsupported up updated valid validation waiting warn warning working`;

const FIELDS = `
  account action address age amount args arguments attributes author balance body bucket category children
  city code columns comment config content contents context count country currency customer data date
  default description detail details duration email end entries errors event events field fields file files
  filter format group headers host id ids index item items key keys kind label labels language length level
  line links list location message messages meta metadata method mode model name names next notes number
  object offset options order orders output owner page parameters path payload phone price properties
  quantity query reason record records region response result role rows score size source start state
  status subject summary table tags target text time timestamp title token tool total type unit uri url user
  users value values version`;

const GRAMMAR = `
  a about after an and any are as at be because been before but by call can cannot could did do does
  expected for from get got had has have if into is it its may must of only or read received should string
  than that the this to try unable was were when which while will with without write
  au avec dans de des du en erreur est et introuvable la le les ne pas pour sur un une`;

/** Words that an outcome is spelled with. None of them names a person or a subject. */
export const statusWords = wordSet(STATUS);
/** Words that field names end with. */
export const fieldWords = wordSet(`${FIELDS} ${STATUS}`);
/** Words that an error message has of its own, whatever the call was about. */
export const commonWords = wordSet(`${GRAMMAR} ${FIELDS} ${STATUS}`);
/** Words that sentences need and names of things do not. */
export const sentenceWords = wordSet(`
  is are was were has have had will would should because been my his her our their your we you he she
  they him please est sont ses mon nous vous elle il je que qui`);
/** Words that sentences need and names of things sometimes have. */
export const linkingWords = wordSet(`the an on to for of about with and at from before after
  le la les de du des un une et avec pour dans sur`);
