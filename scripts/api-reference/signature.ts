import * as ts from "typescript/ast";
import type { Checker } from "typescript/sync";

/** The source of a declaration, less all that a caller cannot see. `onName` gets each type's name that stays in it. */
export function signatureOf(declaration: ts.Node, checker: Checker, onName: (name: ts.Node) => void): string {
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
      visitValue(node, parent.type);
    } else {
      if (ts.isTypeReferenceNode(node)) onName(node.typeName);
      if (ts.isTypeQueryNode(node)) onName(node.exprName);
      if (ts.isExpressionWithTypeArguments(node) || ts.isSpreadAssignment(node)) onName(node.expression);
      node.forEachChild(visit);
    }
  }

  /** A literal is shown, since its fields have comments. Of any other value, only the type is. */
  function visitValue(value: ts.Node, statedType: ts.Node | undefined): void {
    const equals = source.lastIndexOf(" =", value.pos);
    const wrapped = wrappedLiteral(value);
    if (statedType) replace(equals, value.end);
    else if (wrapped) {
      replace(equals, wrapped.getStart(), " = ");
      visit(wrapped);
      replace(wrapped.end, value.end);
    } else if (ts.isAsExpression(value) && value.type.getText() !== "const") {
      replace(equals, value.type.getStart(), ": ");
      visit(value.type);
    } else if (ts.isArrowFunction(value)) {
      value.forEachChild((child) => (child === value.body ? replace(child.pos, child.end, " …") : visit(child)));
    } else if (ts.isCallExpression(value) || ts.isNewExpression(value)) {
      const type = checker.getTypeAtLocation(value);
      replace(equals, value.end, type ? `: ${checker.typeToString(type)}` : "");
    } else value.forEachChild(visit);
  }

  declaration.forEachChild(visit);
  replace(declaration.end, declaration.end);
  const shown = text.replace(/^export (?!default)/, "").replace(/^async /, "");
  return (ts.isVariableDeclaration(declaration) ? `const ${shown};` : shown).replace(/\n\s*\n/g, "\n");
}

/** The object in `(() => ({ … }))()`, a form that lets a bundler drop it. */
function wrappedLiteral(value: ts.Node): ts.Node | undefined {
  const inside = (node: ts.Node): ts.Node => (ts.isParenthesizedExpression(node) ? node.expression : node);
  const called = ts.isCallExpression(value) ? inside(value.expression) : undefined;
  const body = called && ts.isArrowFunction(called) ? inside(called.body) : undefined;
  return body && ts.isObjectLiteralExpression(body) ? body : undefined;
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
