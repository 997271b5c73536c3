export type { Access, TokenScope } from "./access.ts";
export type { ClaimNames } from "./claims.ts";
export { guardedTenant, guardedUser } from "./guard.ts";
export { linkSigner } from "./links.ts";
export { type IdentityProvider, signToken, type TokenOptions } from "./tokens.ts";
