export { HaversackFileSystem } from "./file-system.ts";
export { HaversackPersistence } from "./persistence.ts";
export type { PluginOptions } from "./places.ts";
export { searchTools } from "./search-tools.ts";
