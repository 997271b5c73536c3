import { signToken } from "../auth/tokens.ts";
import { LOCAL_CALLER } from "./local.ts";

const TOKEN_SECONDS = 7 * 24 * 3600;

/** What a local server prints when it is up: the console's signed-in link, a token, and commands to try. */
export async function welcome(url: string, secret: string, storage: string): Promise<string> {
  const token = await signToken({ secret, ...LOCAL_CALLER, expiresIn: TOKEN_SECONDS });
  const curl = `curl -sS -H "Authorization: Bearer $TOKEN"`;
  const session = `${url}/v1/sessions/demo`;
  return `
Haversack is running at ${url}, on ${storage}.
Console: ${url}/console#token=${token}

# A token for user "${LOCAL_CALLER.user}" of tenant "${LOCAL_CALLER.tenant}", good for a week
TOKEN=${token}

# Append to a history, and read it
${curl} -d '{"role":"user","content":"Hello"}' ${session}/history
${curl} ${session}/history

# Write a file, and fetch it by a signed link
${curl} -X PUT -d 'Hello from a file' ${session}/files/hello.txt
curl -sS "$(${curl} -d '{"path":"hello.txt"}' ${session}/links | cut -d '"' -f 4)"
`;
}
