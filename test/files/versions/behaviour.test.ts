import { describe } from "vitest";
import { useSite, WAYS } from "../../support/ways.ts";
import { versionBehaviour } from "../behaviour/versions.ts";

describe.each(WAYS)("versions through $name", (way) => versionBehaviour(useSite(way)));
