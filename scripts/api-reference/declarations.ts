// Asks the compiler what each entry point of the package exports, and how each name is declared.
import { resolve } from "node:path";
import * as ts from "typescript/ast";
import { API, type Checker, SymbolFlags, type Symbol as TypeSymbol } from "typescript/sync";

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

/** The source of a declaration, less all that a caller cannot see. `onName` gets each type's name that stays in it. */
function signatureOf(declaration: ts.Node, checker: Checker, onName: (name: ts.Node) => void): string {
  const source = declaration.getSourceFile().text;
  let [text, position] = ["", declaration.getStart()];
  const replace = (from: number, to: number, replacement = ""): void => {
    text += source.slice(position, from) + replacement;
    position = to;
  };

  function visit(node: ts.Node): void {
    const { parent } = node;
    if (isPrivate(node)) replace(node.pos, node.end);
    else if (ts.isBlock(node)) replace(node.pos, node.end, ts.isObjectLiteralExpression(parent.parent) ? "" : ";");
    else if (ts.isObjectBindingPattern(node)) replace(node.getStart(), node.end, nameAfterType(parent));
    else if ((ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent)) && parent.initializer === node) {
      const equals = source.lastIndexOf(" =", node.getStart());
      if (parent.type) replace(equals, node.end);
      else if (ts.isAsExpression(node) && node.type.getText() !== "const") {
        replace(equals, node.type.getStart(), ": ");
        visit(node.type);
      } else if (ts.isArrowFunction(node)) {
        node.forEachChild((child) => (child === node.body ? replace(child.pos, child.end, " …") : visit(child)));
      } else if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
        const type = checker.getTypeAtLocation(node);
        replace(equals, node.end, type ? `: ${checker.typeToString(type)}` : "");
      } else node.forEachChild(visit);
    } else {
      if (ts.isTypeReferenceNode(node)) onName(node.typeName);
      if (ts.isTypeQueryNode(node)) onName(node.exprName);
      if (ts.isExpressionWithTypeArguments(node)) onName(node.expression);
      node.forEachChild(visit);
    }
  }

  declaration.forEachChild(visit);
  replace(declaration.end, declaration.end);
  const shown = text.replace(/^export (?!default)/, "").replace(/^async /, "");
  return (ts.isVariableDeclaration(declaration) ? `const ${shown};` : shown).replace(/\n\s*\n/g, "\n");
}

/** A parameter that is taken apart has no name, so it gets the last word of its type's. */
function nameAfterType(parameter: ts.Node): string {
  const type = ts.isParameterDeclaration(parameter) ? parameter.type?.getText() : undefined;
  return /^\w*([A-Z][a-z]+)(<|$)/.exec(type ?? "")?.[1]?.toLowerCase() ?? "options";
}

function isPrivate(node: ts.Node): boolean {
  if (!ts.isClassDeclaration(node.parent) || ts.isHeritageClause(node)) return false;
  const hidden = [ts.SyntaxKind.PrivateKeyword, ts.SyntaxKind.ProtectedKeyword, ts.SyntaxKind.PrivateIdentifier];
  return Boolean(node.forEachChild((child) => hidden.includes(child.kind)));
}
