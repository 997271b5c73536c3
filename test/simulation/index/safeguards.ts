import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A session's delete reaches the index", ["index-deleted", ""]),
  without("An erasing splice reaches the index", ["erase-copies", "undefined"]),
  without("A log's delete reaches the index", ["delete-copies", ""]),
  without("A new title reaches the index", ["index-retitled", "false"]),
  without("A log's delete renews the catalog key", ["index-rekeyed", "false"]),
  without("A save checks the catalog after it has reserved", ["index-checked", "new Set(entries)"]),
  without("A removal cancels reservations", ["index-cancelled", "if (!shard.isFilled) return;", "^"]),
  without("A save fills only its own reservation", ["index-reserved", '({ kind: "overwrite" })']),
  without("A save whose reservation was deleted withdraws", ["index-withdrawn", "false"]),
  without("A copy stands only for the newest key", ["index-newest", "false"]),
  without("Text is copied only once no clock can take its key for new", ["index-settled", "LANDING_LAG_MS", "right"]),
  without("A write that lands late moves the key", ["landed-late", "false"]),
  without("The sweep compares a copy with its log", ["index-version", "false"]),
  without("The sweep cleans shards", ["index-cleaned", "true"]),
];
