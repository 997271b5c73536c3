// Asks the compiler what each entry point of the package exports, and how each name is declared.
import { resolve } from "node:path";
import * as ts from "typescript/ast";
import { API, type Checker, SymbolFlags, type Symbol as TypeSymbol } from "typescript/sync";
import { signatureOf } from "./signature.ts";

/** A name that is declared at the top of one of the package's files. */
export interface Declared {
  /** The name that it is exported under. */
  name: string;
  /** The name in its declaration, which an export may change. */
  ownName: string;
  /** Its file, from the package's root. */
  file: string;
  /** Whether it exists at run time, as a function, a class or a constant does. */
  isValue: boolean;
  /** The text of its doc comments, without the stars. An overloaded function may have several. */
  comments: string[];
  /** Its declaration, without bodies and private members. */
  signature: string;
  /** The package's other names that the signature uses. */
  mentions: Declared[];
}

/** What a program can import from one path, such as "haversack/client". */
export interface EntryPoint {
  path: string;
  exports: Declared[];
}

/** Reads the entry points whose source files are given by import path. One name is one object, wherever it appears. */
export function readEntryPoints(root: string, sources: Record<string, string>): EntryPoint[] {
  const api = new API({ cwd: root });
  try {
    const [project] = api.createSnapshot({ openProjects: [resolve(root, "tsconfig.json")] }).getProjects();
    if (!project) throw new Error(`${root} has no tsconfig.json.`);
    const { program, checker } = project;
    const describe = describer(root, checker);
    return Object.entries(sources).map(([path, source]) => {
      const file = program.getSourceFile(resolve(root, source));
      const module = file && checker.getSymbolAtLocation(file);
      if (!module) throw new Error(`${source}, the source of ${path}, is not a module of the project.`);
      const exports = checker.getExportsOfModule(module).map((symbol) => {
        const declared = describe(symbol);
        if (!declared) throw new Error(`${path} exports ${symbol.name}, which another package declares.`);
        return Object.assign(declared, { name: symbol.name });
      });
      return { path, exports };
    });
  } finally {
    api.close();
  }
}

/** The function that it makes gives nothing for a name of another package, a member or a type parameter. */
function describer(root: string, checker: Checker): (symbol: TypeSymbol) => Declared | undefined {
  const known = new Map<TypeSymbol, Declared>();
  return function describe(found) {
    const symbol = found.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(found) : found;
    if (known.has(symbol)) return known.get(symbol);
    const own = symbol.declarations.filter(({ path }) => !path.includes("/node_modules/"));
    const nodes = own
      .flatMap((handle) => handle.resolve() ?? [])
      .filter((node) => ts.isSourceFile(statementOf(node).parent));
    if (!nodes[0]) return undefined;

    const declared: Declared = {
      name: symbol.name,
      ownName: symbol.name,
      file: nodes[0].getSourceFile().fileName.slice(resolve(root).length + 1),
      isValue: Boolean(symbol.flags & SymbolFlags.Value),
      comments: nodes.map(commentOf).filter(Boolean),
      signature: "",
      mentions: [],
    };
    known.set(symbol, declared);
    const onName = (name: ts.Node): void => {
      const used = checker.getSymbolAtLocation(name);
      const other = used && describe(used);
      if (other && other !== declared && !declared.mentions.includes(other)) declared.mentions.push(other);
    };
    const isImplementation = (node: ts.Node): boolean =>
      ts.isFunctionDeclaration(node) && Boolean(node.body) && nodes.filter(ts.isFunctionDeclaration).length > 1;
    declared.signature = nodes
      .filter((node) => !isImplementation(node))
      .map((node) => signatureOf(node, checker, onName))
      .join("\n");
    return declared;
  };
}

const statementOf = (node: ts.Node): ts.Node => (ts.isVariableDeclaration(node) ? node.parent.parent : node);

function commentOf(node: ts.Node): string {
  const text = statementOf(node).jsDoc?.at(-1)?.getText() ?? "";
  return text
    .slice(text.indexOf("/**"))
    .replace(/^\/\*\*|\s*\*\/$|^[ \t]*\*(?!\/) ?/gm, "")
    .trim();
}
