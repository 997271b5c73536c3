// Turns the entry points into Markdown: an index, and a page for each.
import type { Declared, EntryPoint } from "./declarations.ts";

const NOTICE = "<!-- Made from the doc comments by `npm run docs:api`. Change those, not this page. -->";

const pageOf = (path: string): string => `${path.split("/").at(-1)}.md`;

const byName = (names: Declared[]): Declared[] => names.toSorted((a, b) => a.name.localeCompare(b.name, "en"));

/** The text of each page, by its path below `docs/`. */
export function referencePages(entryPoints: EntryPoint[]): Record<string, string> {
  // A name is described once: under the first entry point that exports it, or else the first that uses it.
  const homes = new Map<Declared, EntryPoint>();
  for (const entry of entryPoints) for (const name of entry.exports) if (!homes.has(name)) homes.set(name, entry);
  for (const [name, entry] of homes) for (const used of name.mentions) if (!homes.has(used)) homes.set(used, entry);

  // Anchors ignore case, so a type that is named like a function needs another heading.
  const values = new Set([...homes.keys()].filter(({ isValue }) => isValue).map(({ name }) => name.toLowerCase()));
  const headingOf = ({ name, isValue }: Declared): string =>
    !isValue && values.has(name.toLowerCase()) ? `${name} type` : name;

  const links = (names: Declared[], folder: string, from?: EntryPoint): string =>
    byName(names)
      .map((name) => {
        const home = homes.get(name);
        const page = !home || home === from ? "" : folder + pageOf(home.path);
        return `[\`${name.name}\`](${page}#${headingOf(name).toLowerCase().replace(" ", "-")})`;
      })
      .join(", ");

  function page(entry: EntryPoint): string {
    const here = [...homes.keys()].filter((name) => homes.get(name) === entry);
    const exported = here.filter((name) => entry.exports.includes(name));
    const elsewhere = entry.exports.filter((name) => !here.includes(name));
    const section = (title: string, names: Declared[]): string[] =>
      names.length === 0 ? [] : [`## ${title}`, ...byName(names).flatMap(describe)];
    const describe = (name: Declared): string[] => [
      `### ${headingOf(name)}`,
      ...name.comments.map(proseOf),
      name.name === name.ownName ? "" : `The declarations on this page call it \`${name.ownName}\`.`,
      fenced(name.signature),
      `[Source](../../${name.file})${name.mentions.length > 0 ? `. Uses ${links(name.mentions, "", entry)}` : ""}.`,
    ];
    return blocks([
      `# ${entry.path}`,
      NOTICE,
      `Part of the [API reference](../api.md). This page has: ${links(exported, "", entry)}.`,
      elsewhere.length > 0 ? `It also exports these, which other pages describe: ${links(elsewhere, "", entry)}.` : "",
      ...section(
        "Functions, classes and constants",
        exported.filter(({ isValue }) => isValue),
      ),
      ...section(
        "Types",
        exported.filter(({ isValue }) => !isValue),
      ),
      ...section(
        "Used above, but not exported here",
        here.filter((name) => !exported.includes(name)),
      ),
    ]);
  }

  const rows = entryPoints.map(({ path, exports }) => {
    const callable = exports.filter(({ isValue }) => isValue);
    return `| [\`${path}\`](api/${pageOf(path)}) | ${links(callable, "api/")} |`;
  });
  const index = blocks([
    "# API reference",
    NOTICE,
    "There is a page for each path that you can import. It gives each name's declaration and doc comment. " +
      "The [concepts](concepts.md) explain the terms, and [http.md](http.md) describes the HTTP API.",
    ["| Import from | Functions, classes and constants |", "| --- | --- |", ...rows].join("\n"),
  ]);
  return {
    "api.md": index,
    ...Object.fromEntries(entryPoints.map((entry) => [`api/${pageOf(entry.path)}`, page(entry)])),
  };
}

/** A doc comment as Markdown. An example gets a code fence unless it has one. */
function proseOf(comment: string): string {
  return comment
    .split(/^(?=@\w)/m)
    .map((part) => {
      const example = /^@example\s*(.*)/s.exec(part)?.[1]?.trim();
      if (example === undefined) return part.trim();
      return `Example:\n\n${example.includes("```") ? example : fenced(example)}`;
    })
    .join("\n\n");
}

const fenced = (code: string): string => `\`\`\`ts\n${code}\n\`\`\``;

const blocks = (parts: string[]): string => `${parts.filter(Boolean).join("\n\n")}\n`;
