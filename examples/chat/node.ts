import { join } from "node:path";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { sweep } from "haversack";
import { diskBucket } from "haversack/disk";
import { s3Bucket } from "haversack/s3";
import { createHost } from "./host.ts";

const { PORT = "3000", FOLDER = ".haversack/chat", S3_BUCKET, S3_ENDPOINT } = process.env;
const bucket = S3_BUCKET ? s3Bucket({ bucket: S3_BUCKET, endpoint: S3_ENDPOINT }) : diskBucket(FOLDER);
const { app, chat } = createHost(bucket, process.env);
app.use(serveStatic({ root: join(import.meta.dirname, "dist") }));

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) =>
  console.log(`Open http://127.0.0.1:${port}`),
);
setInterval(() => sweep({ bucket }).catch(console.error), 600_000);

// A replica that just exited would hold its threads until their leases ran out.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    server.close();
    void chat.drain({ stopAfterMs: 10_000 }).then(() => process.exit());
  });
}
