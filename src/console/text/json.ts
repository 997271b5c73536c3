/** A string, an empty pair of brackets, a punctuation mark, or white space. The rest is numbers and keywords. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Deeper levels are not moved further right, so the result stays in proportion to the input. */
const MAX_INDENT = 40;

/** Lays out JSON, or the start of some. Parsing and printing it would round long numbers and reorder keys. */
export function indented(json: string): string {
  let depth = 0;
  const newline = (): string => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  return json.replace(TOKEN, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    return token === ":" ? ": " : token.trim();
  });
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
