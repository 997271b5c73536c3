/** The part of JSON Schema that the tools' inputs use. */
interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
}

/** A number is not taken for text that is stored, since `2.0` has become `2` before any tool sees it. */
const STORED_TEXT = ["content", "new_string", "new_line"];

function parsedOrSame(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function fieldsOf(given: Record<string, unknown>, { properties = {}, required = [] }: Schema): unknown {
  const fields = Object.entries(given).flatMap(([name, value]): [string, unknown][] => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    // Models often send null, or empty text, for an argument that they mean to leave out.
    if (value === null || (value === "" && schema && schema.type !== "string" && !required.includes(name))) return [];
    return [[name, schema && !STORED_TEXT.includes(name) ? asTyped(value, schema) : value]];
  });
  return Object.fromEntries(fields);
}

/** Arguments with the types that the schema asks for, wherever they have one reading. The rest is left to be refused. */
export function asTyped(value: unknown, schema: Schema): unknown {
  switch (schema.type) {
    case "string":
      return Number.isSafeInteger(value) ? String(value) : value;
    case "integer":
      return typeof value === "string" && /^\s*-?\d+(\.0)?\s*$/.test(value) ? Number(value) : value;
    case "boolean":
      return typeof value === "string" && /^\s*(true|false)\s*$/i.test(value) ? /true/i.test(value) : value;
    case "array": {
      const parsed = parsedOrSame(value);
      const items = isRecord(parsed) ? [parsed] : parsed;
      return Array.isArray(items) ? items.map((item) => asTyped(item, schema.items ?? {})) : value;
    }
    case "object": {
      const parsed = parsedOrSame(value);
      return isRecord(parsed) ? fieldsOf(parsed, schema) : value;
    }
    default:
      return value;
  }
}
