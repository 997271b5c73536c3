import { InvalidArgumentError } from "commander";
import { SCOPES, type TokenScope } from "../auth/access.ts";
import { MOST_SHARDS } from "../operations/sweep/shard.ts";

const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400 };

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

export function whole(text: string): number {
  return /^\d{1,15}$/.test(text) ? Number(text) : refuse("Give a whole number.");
}

export function positive(text: string): number {
  return whole(text) || refuse("Give 1 or more.");
}

export function port(text: string): number {
  return whole(text) <= 65_535 ? Number(text) : refuse("A port is at most 65535.");
}

/** `90`, `15m`, `12h` or `7d`, in seconds. */
export function duration(text: string): number {
  const [, count, unit] = /^(\d{1,9})([smhd]?)$/.exec(text) ?? refuse("Give a time such as 90s, 15m, 12h or 7d.");
  return Number(count) * SECONDS_IN[(unit || "s") as "s"];
}

/** `2/8`: the second of eight shards. */
export function shard(text: string): { index: number; count: number } {
  const [index, count] = (/^(\d{1,2})\/(\d{1,2})$/.exec(text) ?? []).slice(1).map(Number);
  if (index === undefined || !count || index > count || count > MOST_SHARDS)
    refuse(`Give i/n, such as 2/8, with n up to ${MOST_SHARDS}.`);
  return { index, count };
}

const POWERS = ["", "k", "m", "g", "t"];

/** `500MB`, `1.5GiB` or a number of bytes; or "none". */
export function quota(text: string): number | "none" {
  if (text.toLowerCase() === "none") return "none";
  const [, count, power = "", binary] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?b|b?)$/.exec(text.toLowerCase()) ??
    refuse("Give a size such as 500MB or 2GiB, or none.");
  const bytes = Number(count) * (binary ? 1024 : 1000) ** POWERS.indexOf(power);
  // "1.000" may be a thousand, as some languages write it.
  if (!power && count?.includes(".")) refuse("Give whole bytes, or a unit such as MB.");
  return Number.isSafeInteger(Math.round(bytes)) ? Math.round(bytes) : refuse("That size is too large.");
}

/** An empty address would mean every interface. */
export function host(text: string): string {
  return text || refuse("Give an address, such as 127.0.0.1.");
}

export function webUrl(text: string): string {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? text : refuse("Start it with http:// or https://.");
}

export function scopes(text: string): TokenScope[] {
  const known = (word: string): TokenScope =>
    SCOPES.find((scope) => scope === word) ?? refuse(`The scopes are ${SCOPES.join(", ")}.`);
  return text
    .trim()
    .split(/[\s,]+/)
    .map(known);
}

/** Adds one `tenant:handbook=read` to the grants so far. */
export function grant(text: string, earlier?: Record<string, string>): Record<string, string> {
  const [, workspace = "", access = ""] =
    /^((?:user|tenant):.+)=(read|write)$/s.exec(text) ??
    refuse("Write it as tenant:handbook=read or user:drafts=write.");
  return { ...earlier, [workspace]: access };
}
