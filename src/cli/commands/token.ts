import type { Access, TokenScope } from "../../auth/access.ts";
import { signToken } from "../../auth/tokens.ts";
import { callerIn, type IdentityOptions, secretIn } from "../identity.ts";
import { isDataFolder, startedWorker } from "../local.ts";
import { print } from "../output.ts";
import { usesS3 } from "../storage.ts";

interface Options extends IdentityOptions {
  session?: string;
  scope?: TokenScope[];
  grant?: Access["workspaces"];
  expires?: number;
  json?: boolean;
}

export async function token(options: Options): Promise<void> {
  const { scope: scopes, session, grant: workspaces, expires: expiresIn } = options;
  const isLocal = !usesS3() && (isDataFolder(options.data) || startedWorker(options.data) !== undefined);
  const secret = secretIn(options, isLocal);
  const caller = callerIn(options, isLocal);
  const token = await signToken({ secret, ...caller, scopes, session, workspaces, expiresIn });
  await print([{ token, ...caller }], options, () => token);
}
