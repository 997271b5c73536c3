import type { Abilities, Bucket } from "./bucket.ts";

export const NO_ABILITIES: Abilities = {
  updateNeedsKey: false,
  conditionalDelete: false,
  copy: false,
  copyIfSource: false,
  copyIfTarget: false,
  conditionalCompletion: false,
};

/**
 * What may be relied on in this bucket. It costs no call once the instance has used the bucket, and probes a store that
 * has no probe result, so only a write may ask.
 */
export async function abilitiesOf(bucket: Bucket): Promise<Abilities> {
  const seen = (await bucket.abilities?.()) ?? NO_ABILITIES;
  // One store may be reached through a wrapper that lacks the optional calls, and through one that has them.
  return {
    ...seen,
    ...(!bucket.deleteIf && { conditionalDelete: false }),
    ...(!bucket.copy && { copy: false, copyIfSource: false, copyIfTarget: false }),
    ...(!bucket.completeUploadIf && { conditionalCompletion: false }),
  };
}
