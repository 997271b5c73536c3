/**
 * Knuth, Morris and Pratt's search, as one step: given how much of `needle` has matched and the next unit of the text,
 * how much has matched now. It is linear for any input, where the engine's own searches can take needle times text.
 */
export function searchSteps(needle: ArrayLike<number>): (matched: number, unit: number) => number {
  const fallback = new Uint32Array(needle.length + 1);
  function step(matched: number, unit: number): number {
    let length = matched === needle.length ? (fallback[matched] as number) : matched;
    while (length > 0 && needle[length] !== unit) length = fallback[length] as number;
    return needle[length] === unit ? length + 1 : 0;
  }
  for (let index = 1; index < needle.length; index++) {
    fallback[index + 1] = step(fallback[index] as number, needle[index] as number);
  }
  return step;
}
