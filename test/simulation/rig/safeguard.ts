/**
 * An edit names a comment `// safeguard: marker` in `src/`, and what the code under it becomes: the condition of an `if`,
 * the value of a `const`, `return` or property, or else all of it. `part` narrows that, by a path in the syntax tree.
 * In the replacement, `$&` is the code replaced, `<path>` a part of the marked code, and `<marker:path>` of another's.
 */
type Edit = [marker: string, replacement: string, part?: string];

export const without = (name: string, ...edits: Edit[]) => ({ name, edits });
