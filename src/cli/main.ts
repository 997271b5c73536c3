#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, failureStyle, reportFailure } from "./failure.ts";
import { clearProgress } from "./output.ts";
import { program } from "./program.ts";

const isClosedPipe = (error: unknown): boolean => (error as NodeJS.ErrnoException | null)?.code === "EPIPE";

// The SDK's version is pinned to one that runs on Node 20, so its warning about later ones is only noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
// A variable that is empty counts as one that is not set, as it does for the service.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith("HAVERSACK_") && !value) delete process.env[name];
}

// Whoever writes learns of a failure from its own write.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.once("exit", clearProgress);

program.hook("preAction", (_, command) => {
  failureStyle.json = command.opts().json === true;
  // As with grep itself, 1 means that nothing matched.
  if (command.name() === "grep") failureStyle.exitCode = EXIT.usage;
  // Exiting, unlike being killed, removes half-written files.
  if (command.name() !== "serve") process.once("SIGINT", () => process.exit(EXIT.interrupted));
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage;
  else if (!isClosedPipe(error)) reportFailure(error);
}
