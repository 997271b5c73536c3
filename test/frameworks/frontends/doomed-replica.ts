// Run as a process: a replica whose tools never return. It prints its URL, and is then killed.
import { createHarness } from "../../../src/agents/index.ts";
import { signToken } from "../../../src/auth/index.ts";
import { createRemoteStore } from "../../../src/client/index.ts";
import { listen } from "../../support/serve.ts";
import { HOSTS } from "./hosts.ts";
import { createScript } from "./script.ts";

const [framework, service, secret] = process.argv.slice(2);
const store = createRemoteStore({ url: service, token: ({ tenant, user }) => signToken({ secret, tenant, user }) });
const harness = createHarness({ store, tenant: "acme" });
const { url } = await listen(HOSTS[framework]({ harness, leaseMs: 2_000 }, createScript()).fetch);
process.send(url);
