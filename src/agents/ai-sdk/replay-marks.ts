import { type DynamicToolUIPart, isToolUIPart, type ProviderMetadata, type ToolUIPart, type UIMessage } from "ai";

type Part = UIMessage["parts"][number];

/** As `isToolUIPart`, for a stored part, which an older SDK or a host may have given another shape. */
export const isCall = (part: Part): part is ToolUIPart | DynamicToolUIPart =>
  isToolUIPart(part) &&
  typeof part.state === "string" &&
  (!part.state.startsWith("approval-") || Boolean(part.approval));

/** Takes the place of a provider's own metadata in a part that the page shows but no model is given. */
const UNFINISHED: ProviderMetadata = { haversack: { unfinished: true } };

const hasItemId = (metadata: ProviderMetadata): boolean => Object.values(metadata).some((own) => own?.itemId);

const withoutItemIds = (metadata: ProviderMetadata): ProviderMetadata =>
  Object.fromEntries(Object.entries(metadata).map(([provider, { itemId: _, ...rest }]) => [provider, rest]));

function mark(part: Part): Part {
  if (isToolUIPart(part)) {
    if (part.providerExecuted) return part.approval ? part : { ...part, callProviderMetadata: UNFINISHED };
    const { callProviderMetadata: metadata } = part;
    return metadata ? { ...part, callProviderMetadata: withoutItemIds(metadata) } : part;
  }
  if (!("providerMetadata" in part) || !part.providerMetadata) return part;
  if (part.type === "text") return { ...part, providerMetadata: undefined };
  // Reasoning that got its signature stands by itself, and the calls after it need it.
  const isCut = hasItemId(part.providerMetadata) || (part.type === "reasoning" && part.state === "streaming");
  return isCut ? { ...part, providerMetadata: UNFINISHED } : part;
}

/**
 * The parts of a reply whose run broke off. A provider need not keep a response that it did not finish, so nothing in
 * the last step may refer to the provider's copy.
 */
export function markUnfinished(parts: readonly Part[]): Part[] {
  const lastStep = parts.findLastIndex(({ type }) => type === "step-start");
  return parts.map((part, index) => (index > lastStep ? mark(part) : part));
}

export function isUnfinished(part: Part): boolean {
  if (isToolUIPart(part)) return Boolean(part.callProviderMetadata?.haversack?.unfinished);
  return "providerMetadata" in part && Boolean(part.providerMetadata?.haversack?.unfinished);
}
