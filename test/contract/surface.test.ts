import { resolve } from "node:path";
import type { Node } from "typescript/ast";
import { isHeritageClause, isPrivateIdentifier, isTypeReferenceNode } from "typescript/ast/is";
import { API, type Symbol as Declared, SymbolFlags } from "typescript/sync";
import { afterAll, expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };

/** These only compute the types of an error's code and fields, which `HaversackError<C>` and `ErrorFields<C>` name. */
const MACHINERY = ["ErrorWithCode", "Field", "PathCode"];

const api = new API({ cwd: process.cwd() });
afterAll(() => api.close());
const [{ checker, program }] = api.createSnapshot({ openProjects: [resolve("tsconfig.json")] }).getProjects();

function declaredAt(node: Node) {
  return original(checker.getSymbolAtLocation(node) as Declared);
}

function original(symbol: Declared) {
  return symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

const entryPoints = Object.entries(manifest.exports)
  .filter(([, built]) => built.endsWith(".js"))
  .map(([subpath, built]) => {
    const source = program.getSourceFile(resolve(built.replace("./dist/", "").replace(/js$/, "ts")));
    const moduleComment = source.text.match(/^\/\*\*.*?\*\//s)?.[0] ?? "";
    return { subpath, moduleComment, exports: checker.getExportsOfModule(declaredAt(source)).map(original) };
  });
const exported = new Set(entryPoints.flatMap(({ exports }) => exports));

const isOurs = (symbol: Declared) =>
  !(symbol.flags & SymbolFlags.TypeParameter) && symbol.declarations.some(({ path }) => !path.includes("node_modules"));

/** Haversack's own types that a caller sees in this declaration, and in the interfaces that it extends. */
function typesIn(symbol: Declared) {
  const types: Declared[] = [];
  function visit(node: Node) {
    if (node === node.parent?.body || (node.name && isPrivateIdentifier(node.name))) return;
    if (node.modifiers?.some((modifier) => modifier.getText() === "private")) return;
    if (isTypeReferenceNode(node)) {
      const type = declaredAt(node.typeName);
      types.push(...(isHeritageClause(node.parent) ? typesIn(type) : [type]));
    }
    node.forEachChild(visit);
  }
  if (isOurs(symbol)) for (const declaration of symbol.declarations) visit(declaration.resolve());
  return types.filter(isOurs);
}

it("every export has a doc comment", () => {
  expect(exported.size).toBeGreaterThan(100);
  expect([...exported].filter((one) => !one.getDocumentationComment(checker)).map(({ name }) => name)).toEqual([]);
});

it("every entry point has an example", () => {
  const hasExample = (one: Declared) => one.getJsDocTags(checker).some(({ name }) => name === "example");
  const bare = entryPoints.filter((one) => !one.moduleComment.includes("@example") && !one.exports.some(hasExample));
  expect(bare.map(({ subpath }) => subpath)).toEqual([]);
});

it("no export names a type that is not exported", () => {
  const hidden = [...exported].flatMap(typesIn).filter((type) => !exported.has(type));
  expect([...new Set(hidden.map(({ name }) => name))].sort()).toEqual(MACHINERY);
});
