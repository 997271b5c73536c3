import { checkSecret } from "../auth/secret.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Caller } from "../contract/store.ts";
import { LOCAL_CALLER, secretOfFolder } from "./local.ts";

export interface IdentityOptions {
  tenant?: string;
  user?: string;
  data: string;
}

/** Only a local folder has a default: in a deployment, a guess would be somebody's data. */
export function callerIn({ tenant, user }: IdentityOptions, isLocal: boolean): Caller {
  if (isLocal) return { tenant: tenant ?? LOCAL_CALLER.tenant, user: user ?? LOCAL_CALLER.user };
  if (tenant !== undefined && user !== undefined) return { tenant, user };
  const message = "Say who to act as: give --tenant and --user, or set HAVERSACK_TENANT and HAVERSACK_USER.";
  throw new HaversackError("misconfigured", message);
}

/** A folder's own secret signs nothing for another deployment. */
export function secretIn({ data }: IdentityOptions, isLocal: boolean): string {
  return checkSecret(process.env.HAVERSACK_SECRET || (isLocal ? secretOfFolder(data) : undefined));
}
