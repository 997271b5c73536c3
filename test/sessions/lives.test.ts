import { describe } from "vitest";
import { useSite, WAYS } from "../support/ways.ts";
import { livesBehaviour } from "./behaviour/lives.ts";

describe.each(WAYS)("a session's lives through $name", (way) => livesBehaviour(useSite(way)));
