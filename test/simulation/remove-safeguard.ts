import { readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";
import { fileURLToPath } from "node:url";
import { parseAst } from "vitest/node";

// Loaded with --import. It edits the source in memory only, so the product needs no switch for a test.

type Node = { type: string; start: number; end: number } & Record<string, never>;

/** What a marker means by default, where that is not the whole statement under it. */
const MEANT = {
  IfStatement: "test",
  VariableDeclaration: "declarations.0.init",
  ReturnStatement: "argument",
  Property: "value",
};

function outermostAt(node: Node, start: number): Node | undefined {
  if (node.start === start && node.type !== "Program") return node;
  const children = Object.values(node).flat() as Node[];
  const child = children.find((each) => each?.start <= start && start < each.end);
  return child && outermostAt(child, start);
}

/** A path leads down the syntax tree from what the marker means; one that starts with `^`, from the whole statement. */
function follow(marked: Node, path: string): Node {
  const steps = path.startsWith("^") ? path.slice(1) : `${MEANT[marked.type] ?? ""}.${path}`;
  const found = steps.split(".").reduce((node, step) => (step ? node?.[step] : node), marked);
  if (found) return found;
  throw new Error(`The marked code has no part "${path}".`);
}

const { SAFEGUARDS } = await import(`./${process.env.SUITE}/safeguards.ts`);
const { edits } = SAFEGUARDS[Number(process.env.SAFEGUARD)];
const unused = new Set(edits);

function edited(source: string, [marker, replacement, path = ""]: (typeof edits)[number]) {
  const tree = parseAst(source) as unknown as Node;
  function marked(name: string) {
    const match = new RegExp(`// safeguard: ${name}\\n\\s*`).exec(source);
    return outermostAt(tree, match.index + match[0].length);
  }
  const target = follow(marked(marker), path);
  const textOf = ({ start, end }: Node) => source.slice(start, end);
  const text = replacement.replace(/\$&|<(?:([\w-]+):)?([\w.^]*)>/g, (all, other = marker, inner) =>
    textOf(all === "$&" ? target : follow(marked(other), inner)),
  );
  return (
    source.slice(0, target.start) +
    (target.type.endsWith("Statement") ? `{${text}}` : `(${text})`) +
    source.slice(target.end)
  );
}

registerHooks({
  load(url, context, nextLoad) {
    const source = /\/src\/.*\.ts$/.test(url) ? readFileSync(fileURLToPath(url), "utf8") : "";
    const own = edits.filter(([marker]) => source.includes(`// safeguard: ${marker}\n`));
    if (own.length === 0) return nextLoad(url, context);
    for (const edit of own) if (!unused.delete(edit)) throw new Error(`The marker ${edit[0]} stands in two files.`);
    return { format: "module", source: own.reduce(edited, stripTypeScriptTypes(source)), shortCircuit: true };
  },
});

process.once("exit", () => {
  if (unused.size) throw new Error(`The simulation loads no source with the marker ${[...unused][0][0]}.`);
});
