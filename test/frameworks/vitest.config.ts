import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/frameworks/**/*.test.ts"],
    // LangGraph's suite uses `describe` and `expect` without importing them.
    globals: true,
    // The frameworks log the failures that these tests cause on purpose.
    silent: "passed-only",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: {
      CLOUDFLARE_CF_FETCH_ENABLED: "false",
      COPILOTKIT_TELEMETRY_DISABLED: "true",
      DO_NOT_TRACK: "1",
      LANGCHAIN_TRACING_V2: "false",
      LANGSMITH_TRACING: "false",
      WRANGLER_HIDE_BANNER: "true",
      WRANGLER_SEND_METRICS: "false",
    },
  },
});
