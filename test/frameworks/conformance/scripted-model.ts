import { scripted } from "./deep-agent.ts";

/** The model of the example in the docs. */
export const model = scripted([["write_file", { file_path: "/plan.md", content: "Day 1: fjord" }], "It is there."]);
