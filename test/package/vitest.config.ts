import { defineConfig } from "vitest/config";

export default defineConfig({
  // Packing rebuilds dist/, so one file runs at a time.
  test: { include: ["test/package/*.test.ts"], fileParallelism: false, testTimeout: 120_000, hookTimeout: 600_000 },
});
