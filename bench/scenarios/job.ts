import type { Calls, Content } from "../contenders/contender.ts";
import type { Scenario } from "../runner.ts";
import { witness } from "./seeded.ts";

export type Handles = Calls["handles"] & { id: string };

/** One call on a session that is new for each run. It is prepared and checked through the library. */
interface Job<Given> {
  content?: () => Content;
  prepare(library: Handles): Promise<Given>;
  /** The call through the library or the client. */
  call?(handles: Handles, given: Given): Promise<unknown>;
  /** The same as a command's arguments. */
  command?(id: string, given: Given): string[];
  /** `answer` is what the call returned, as JSON, or what the command printed. */
  check(library: Handles, answer: string, given: Given): Promise<void> | void;
}

export const job = <Given>({ content, prepare, call, command, check }: Job<Given>): Scenario => ({
  needs: call && command ? [] : [call ? "handles" : "command"],
  async run(contender, runs) {
    for (const time of runs) {
      const id = await contender.seed(content?.() ?? {});
      const library = (): Handles => ({ ...witness(contender, id).handles, id });
      const given = await prepare(library());
      const calls: Partial<Calls> = contender.open(id);
      const answer = await time(async () =>
        calls.handles ? call?.({ ...calls.handles, id }, given) : calls.command?.(...(command?.(id, given) ?? [])),
      );
      await check(library(), typeof answer === "string" ? answer : (JSON.stringify(answer) ?? ""), given);
    }
  },
});
