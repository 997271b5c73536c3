/** The characters that mean something in a regular expression. */
export const SPECIAL = /[\\^$.*+?()[\]{}|]/g;

/** An expression that finds exactly this text. */
export const literalExpression = (text: string, caseSensitive = false): RegExp =>
  new RegExp(text.replace(SPECIAL, "\\$&"), caseSensitive ? "u" : "iu");
