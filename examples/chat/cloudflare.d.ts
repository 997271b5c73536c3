// What worker.ts takes from the runtime. In a project of your own, `wrangler types` writes this.
declare module "cloudflare:workers" {
  export const env: Record<string, string | undefined> & { BUCKET: import("haversack").R2Binding };
  export function waitUntil(work: Promise<unknown>): void;
}
