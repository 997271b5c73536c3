import { InvalidArgumentError } from "commander";

/** Adds one `name=value` to the fields so far. A value that is not JSON is a string. */
export function field(text: string, earlier?: Record<string, unknown>): Record<string, unknown> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined)
    throw new InvalidArgumentError("Write it as name=value, such as pinned=true or project=atlas.");
  try {
    return { ...earlier, [name]: JSON.parse(value) };
  } catch {
    return { ...earlier, [name]: value };
  }
}
