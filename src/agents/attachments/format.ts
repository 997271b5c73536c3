/** A place in a message that holds a file. */
export interface Spot {
  /** A URL of any kind, a reference, or with `isBase64` the bytes. */
  value: string;
  isBase64?: boolean;
  /** The place takes bytes only as bare base64, and does not say so itself once it holds a reference. */
  wantsBase64?: boolean;
  contentType?: string;
  name?: string;
}

/** What to put into a spot. A `hint` is text for the model that goes beside it. */
export type Filling =
  | { url: string; hint?: string }
  /** `text` is the same bytes in the form that the spot first held. */
  | { base64: string; contentType: string; text: string; hint?: string }
  | { note: string };

/** Returns nothing to leave the spot as it is. */
export type Visit = (spot: Spot) => Filling | undefined;

/** Gives a copy of a value with its spots filled, or the value itself if none is. It always visits them in one order. */
export type Mapper<T> = (value: T, visit: Visit) => T;

/** Where one framework's messages `M` and events `E` hold files. */
export interface AttachmentFormat<M, E> {
  mapMessage: Mapper<M>;
  mapEvent: Mapper<E>;
  /** For an event that repeats the messages that the agent was given: the same, with `stored`'s content. */
  restore?(event: E, stored: ReadonlyMap<string, M>): E;
  /** For messages that a host's own function converts: mends what cannot hold a note. */
  mendNotes?(message: M): M;
  /** "opening" has no effect that lasts, and "speech" shows that the model has accepted its prompt. */
  kindOf(event: E): "opening" | "speech" | "error" | undefined;
}

export function spotsIn<T>(map: Mapper<T>, value: T): Spot[] {
  const spots: Spot[] = [];
  map(value, (spot) => void spots.push(spot));
  return spots;
}

/** `fillings` are in the order of `spotsIn`. */
export function filled<T>(map: Mapper<T>, value: T, fillings: readonly (Filling | undefined)[]): T {
  let next = 0;
  return fillings.some(Boolean) ? map(value, () => fillings[next++]) : value;
}

/** As `flatMap`, but gives the list itself if no item has changed. */
export function mapItems<T>(items: T[], map: (item: T) => T[]): T[] {
  const mapped = items.flatMap(map);
  return mapped.length === items.length && mapped.every((item, at) => item === items[at]) ? items : mapped;
}

/** An object with one field replaced, or the object itself if that is what it holds. */
export const withField = <T, K extends keyof T>(object: T, key: K, value: T[K]): T =>
  object[key] === value ? object : { ...object, [key]: value };

export const textOf = (filling: Filling): string =>
  "note" in filling ? filling.note : "url" in filling ? filling.url : filling.text;
