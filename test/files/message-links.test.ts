import { expect, test } from "vitest";
import { withFreshLinks } from "../../src/client/message-links.ts";
import { parseFilePath } from "../../src/contract/paths.ts";

const workspace = { link: async (path: string) => ({ url: `@${parseFilePath(path)}`, expiresAt: "" }) };

test.each([
  ['![a](x/a.png "t") [b](./b.md#top)', '![a](@x/a.png "t") [b](@b.md#top)'],
  ["[a](<my file.md>) [b](my%20file.md) [c](/100%.md)", "[a](<@my file.md>) [b](@my file.md) [c](@100%.md)"],
  ["[![a](a.png)](b.png)", "[![a](@a.png)](@b.png)"],
  ["[a]: a.png\n[^note]: words", "[a]: @a.png\n[^note]: words"],
  ['<img alt="x" src="a.png">', '<img alt="x" src="@a.png">'],
  ["`code` ![](a.png) `more`", "`code` ![](@a.png) `more`"],
])("%j gets links", async (markdown, expected) => expect(await withFreshLinks(workspace, markdown)).toBe(expected));

test.each([
  "[a](https://example.com/a) [b](//example.com) [c](#top) [d](mailto:a@example.com)",
  "[a](../out.md) [b](dir/)",
  "`![](a.png)`\n```js\nlist[0](arg)\n```",
])("%j is left alone", async (markdown) => expect(await withFreshLinks(workspace, markdown)).toBe(markdown));
