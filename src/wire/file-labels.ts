// A reply that changed files says so in its entry of the log, in a field beside those of its framework's message.

/** The labels under which this entry's reply changed files, oldest first. */
export function labelsIn(entry: unknown): string[] {
  const { files } = Object(Object(entry).haversack);
  return Array.isArray(files) ? files.filter((label) => typeof label === "string") : [];
}

export function withLabels<T>(message: T, labels: readonly string[]): T {
  return labels.length ? { ...message, haversack: { files: labels } } : withoutLabels(message);
}

export function withoutLabels<T>(entry: T): T {
  if (!Object(Object(entry).haversack).files) return entry;
  const { haversack: _, ...message } = Object(entry);
  return message;
}
