export type Random = ReturnType<typeof seeded>;

/** The only source of chance in a run. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x2c1b3c6d) ^ 0x5bd1e995;
  function word() {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return (twice ^ (twice >>> 16)) >>> 0;
  }
  const fraction = () => word() / 2 ** 32;
  /** Both ends included. */
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low + 1));
  return {
    fraction,
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)],
    nonce: () => [word(), word()].map((part) => part.toString(16).padStart(8, "0")).join(""),
  };
}
