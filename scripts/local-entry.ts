import worker from "../functions/worker.ts";

const DRAIN_MS = 1_000;

/**
 * The Worker, for a workerd with no proxy in front. That resets the connection when a request is answered with its
 * body unread, so the caller would see the reset and not the refusal. `wrangler dev` reads on for the same reason.
 */
export default {
  ...worker,
  async fetch(request, env, context): Promise<Response> {
    const response = await worker.fetch(request, env, context);
    if (request.body && !request.body.locked) {
      await Promise.race([
        request.body.pipeTo(new WritableStream()).catch(() => {}),
        new Promise((resolve) => setTimeout(resolve, DRAIN_MS)),
      ]);
    }
    return response;
  },
} satisfies typeof worker;
