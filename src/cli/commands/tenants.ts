import { HaversackError } from "../../contract/errors.ts";
import type { PolicyChanges, TenantPolicy } from "../../contract/tenant.ts";
import { pages } from "../../wire/steps.ts";
import { connectStores, connectTenant, type OperatorOptions } from "../operator.ts";
import { countText, print, report, showProgress, sizeText, timeText } from "../output.ts";

interface Options extends OperatorOptions {
  user?: string;
}

export async function tenants(options: OperatorOptions): Promise<void> {
  const printed = new Set<string>();
  for (const store of await connectStores(options)) {
    for await (const page of pages((cursor) => store.tenants({ cursor }))) {
      // During a move a tenant is in two buckets.
      const fresh = page.tenants.filter((tenant) => !printed.has(tenant));
      for (const tenant of fresh) printed.add(tenant);
      await print(
        fresh.map((tenant) => ({ tenant })),
        options,
        ({ tenant }) => tenant,
      );
    }
  }
}

export async function usage(options: Options & { exact?: boolean }): Promise<void> {
  const { user, exact } = options;
  const tenant = await connectTenant(options);
  const found: { bytes: number; objects: number; asOf?: string } = await (exact
    ? tenant.usage({ user })
    : tenant.recordedUsage({ user }));
  const when = found.asOf ? `, as of ${timeText(found.asOf)}` : ", as far as the sweep has counted";
  await print(
    [found],
    options,
    ({ bytes, objects }) => `${sizeText(bytes)} in ${countText(objects, "object")}${exact ? "" : when}`,
  );
}

function describe({ quotaBytes, overQuota, suspended, revokedAt, userRevokedAt, revokedUsers }: TenantPolicy): string {
  const quota = quotaBytes === undefined ? "no quota" : `quota ${sizeText(quotaBytes)}${overQuota ? ", used up" : ""}`;
  const facts = [
    quota,
    suspended ? "suspended" : "not suspended",
    revokedAt && `all tokens and links from before ${timeText(revokedAt)} are revoked`,
    userRevokedAt && `this user's from before ${timeText(userRevokedAt)} are revoked`,
    revokedUsers > 0 && `${countText(revokedUsers, "user")} revoked`,
  ];
  return facts.filter(Boolean).join("; ");
}

interface PolicyOptions extends Options {
  quota?: number | "none";
  suspend?: boolean;
  resume?: boolean;
  delete?: boolean;
}

export async function policy(options: PolicyOptions): Promise<void> {
  const { quota, suspend, resume, user } = options;
  const tenant = await connectTenant(options);
  const changes: PolicyChanges = {
    ...(quota !== undefined && { quotaBytes: quota === "none" ? null : quota }),
    ...((suspend || resume) && { suspended: suspend === true }),
  };
  if (options.delete) await tenant.deletePolicy();
  const result = await (Object.keys(changes).length > 0 ? tenant.setPolicy(changes) : tenant.policy({ user }));
  await print([result], options, describe);
}

export async function revoke(options: Options & { lift?: boolean }): Promise<void> {
  const tenant = await connectTenant(options);
  await print([await tenant[options.lift ? "unrevoke" : "revoke"]({ user: options.user })], options, describe);
}

export async function erase(options: Options & { ifSuspended?: boolean }): Promise<void> {
  const { user } = options;
  const tenant = await connectTenant(options);
  if (options.ifSuspended && !(await tenant.policy()).suspended)
    throw new HaversackError(
      "precondition_failed",
      "The tenant is not suspended in this bucket, so nothing was erased.",
    );
  let steps = 0;
  const step = (cursor?: string): ReturnType<typeof tenant.erase> =>
    user === undefined ? tenant.erase({ stepwise: true, cursor }) : tenant.eraseUser(user, { stepwise: true, cursor });
  for await (const _ of pages(step)) showProgress(`Erasing: ${countText(++steps, "step")}`);
  report({ erased: user === undefined ? "tenant" : "user" }, options, ({ erased }) => `Erased the ${erased}.`);
}
