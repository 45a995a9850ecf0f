import type { AccessRole, Session } from "@tooltrail/record/api";

/** Who makes a request, and what they may do in the workspace that it is for. */
export interface Principal {
  /** The person who answers for it. An API token has its maker's, so it is never a second person. */
  id: string;
  /** For people to read. */
  name: string;
  method: Session["method"];
  workspace: string;
  /** In that workspace, with those that they include. */
  roles: readonly AccessRole[];
  /** An administrator of every workspace, and so of what they share. */
  administersAll: boolean;
}
