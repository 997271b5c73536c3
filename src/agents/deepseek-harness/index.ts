export { HaversackFileSystem } from "./file-system.ts";
export type { FileLocation, PluginOptions } from "./locations.ts";
export { HaversackPersistence } from "./persistence.ts";
export type { WritePolicy } from "./sandbox.ts";
export { searchTools } from "./search-tools.ts";
