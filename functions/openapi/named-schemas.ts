import * as z from "zod";
import { capitalized, singular } from "./operation-names.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

/** The API has no fractions, and calls its times "…At". */
function withFormats({ $schema: _, propertyNames: __, ...schema }: Schema, name: string): Schema {
  const types = [schema.type ?? []].flat().map((type) => (type === "number" ? "integer" : type));
  if (types.includes("integer"))
    return { ...schema, type: types.length > 1 ? types : "integer", format: "int64" } as Schema;
  return schema.type === "string" && name.endsWith("At") ? { ...schema, format: "date-time" } : schema;
}

/** What tells one of a union's objects from the others: its constant, or else its first field. */
function variantOf({ properties = {} }: Schema): string {
  const constant = Object.values(properties).find((field) => typeof (field as Schema).const === "string");
  return capitalized(String((constant as Schema | undefined)?.const ?? Object.keys(properties)[0] ?? ""));
}

/** Gives every object a name in the document's components, so that a generator makes one class of it. */
export class NamedSchemas {
  readonly byName: Record<string, Schema> = {};
  /** What each name was given to, before its parts were named. */
  readonly #sources = new Map<string, string>();

  /** A schema is named by its `title`, or else by the first of `names` that no other schema has. */
  add(schema: z.ZodType, ...names: string[]): Schema {
    return this.#convert(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), names);
  }

  /** The fields of an object that is not itself sent, such as a query. */
  fieldsOf(schema: z.ZodType, stem: string): Schema {
    return this.#withNamedParts(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), stem);
  }

  #convert(given: Schema, names: readonly string[]): Schema {
    const { description, title, ...schema } = withFormats(given, names[0] ?? "");
    const isUnion = (schema.anyOf ?? schema.oneOf ?? []).filter((member) => (member as Schema).properties).length > 1;
    if (!schema.properties && !isUnion) return { ...this.#withNamedParts(schema, names[0] ?? ""), description };
    const source = JSON.stringify(schema);
    const isFree = (name: string): boolean => (this.#sources.get(name) ?? source) === source;
    let name = [...(title ? [title] : []), ...names].find(isFree);
    for (let number = 2; name === undefined; number++) name = [`${names[0]}${number}`].find(isFree);
    if (!this.#sources.has(name)) {
      this.#sources.set(name, source);
      this.byName[name] = this.#withNamedParts(schema, name);
    }
    return { $ref: `#/components/schemas/${name}`, description };
  }

  #withNamedParts(schema: Schema, name: string): Schema {
    const stem = name.replace(/(Request|Response)$/, "");
    const { properties, items, additionalProperties: values, anyOf, oneOf } = schema;
    const part = (inner: unknown, ...names: string[]): Schema => this.#convert(inner as Schema, names);
    const members = (list: unknown[] | undefined): Schema[] | undefined =>
      list?.map((member) => {
        const isAlone = list.filter((other) => (other as Schema).properties).length < 2;
        return part(member, isAlone ? name : stem + variantOf(member as Schema));
      });
    const fields = Object.entries(properties ?? {}).map(([field, inner]) => {
      return [field, part(inner, stem + capitalized(field), name + capitalized(field))];
    });
    return {
      ...schema,
      properties: properties && Object.fromEntries(fields),
      items: items && part(items, singular(name)),
      additionalProperties: typeof values === "object" ? part(values, singular(name)) : values,
      anyOf: members(anyOf),
      oneOf: members(oneOf),
    };
  }
}
