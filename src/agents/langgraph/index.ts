export { HaversackSaver } from "./saver.ts";
