import { Access } from "../access/access.ts";
import { ChangeLog } from "../access/change-log.ts";
import { openChangeTopic } from "../access/change-topic.ts";
import { Directory } from "../access/directory.ts";
import { readChanges } from "../store/access/changes.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Plan } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

/** A writer alone has only the metrics token to check. */
export async function openAccess(
  { options, logger, onClose }: Runtime,
  plan: Plan,
  { sink, store }: Pipeline,
): Promise<Access> {
  const { kafka, workspace, maskKey, oidc } = options;
  const { secrets } = plan;
  const checksKeys = plan.ingest || plan.api;
  const directory = new Directory(
    checksKeys ? { ...secrets, workspace, maskKey, groupRoles: oidc?.groupRoles } : {},
  );
  const changes = new ChangeLog({
    directory,
    accessKey: secrets.accessKey,
    sink,
    topic: kafka && checksKeys ? await openChangeTopic(kafka, logger, onClose) : undefined,
    readStored: store && checksKeys ? () => readChanges(store.engine) : undefined,
    logger,
  });
  await changes.load();
  if ([...directory.ingestKeys.values()].some(({ id, at }) => !at && directory.ended.has(id)))
    logger.warn(
      "The ingest key in the settings, or in the state folder's ingest-key, is revoked. Replace it.",
    );
  return new Access(secrets, directory, changes);
}
