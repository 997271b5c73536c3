import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need packages or a browser of their own; each has an npm script.
    exclude: ["**/node_modules/**", "test/frameworks/**", "test/browser/**", "test/package/**"],
    // The slow tests mostly wait for a server, so no core is kept back.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", CLOUDFLARE_CF_FETCH_ENABLED: "false" },
  },
});
