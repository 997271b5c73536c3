import fc from "fast-check";
import { expect, it } from "vitest";
import { spotsIn } from "../../src/agents/attachments/format.ts";
import { mapText, mapValue } from "../../src/agents/attachments/free-form.ts";
import { asBytes, inlineIn } from "../../src/agents/attachments/sources.ts";
import { attachmentName, parseReference, referencesIn, referenceTo } from "../../src/contract/attachments.ts";
import { parseFilePath } from "../../src/contract/paths.ts";
import { dataUrl, picture } from "./pictures.ts";

const options = { seed: 1, numRuns: 300 };
const id = "0123456789abcdef".repeat(2);

it("makes of any name a reference that is a URL, is found in JSON, and gives one safe path", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 300, size: "max" }), (given) => {
    const name = attachmentName(given);
    const reference = referenceTo({ id, name, contentType: "text/plain; charset=utf-8", size: 3 });
    expect(URL.canParse(reference)).toBe(true);
    expect(referencesIn(JSON.stringify({ url: reference }))).toEqual([reference]);
    expect(parseReference(reference)).toMatchObject({
      path: `${id}/${name}`,
      contentType: "text/plain; charset=utf-8",
    });
    expect(parseFilePath(`${id}/${name}`).split("/")).toEqual([id, name]);
  });
  fc.assert(property, options);
});

it.each([
  ["C:\\Users\\ann\\Q1.csv", "Q1.csv"],
  ["Cafe\u0301.png", "Café.png"],
  ["..", "file"],
  [`${"x".repeat(300)}.xlsx`, `${"x".repeat(55)}.xlsx`],
])("calls %j %j", (given, name) => expect(attachmentName(given)).toBe(name));

it("finds a reference whose slash another language has escaped", () => {
  expect(referencesIn(`"attachment:${id}\\/a.png"`)).toEqual([`attachment:${id}/a.png`]);
});

it("finds files anywhere in a tool's output, and puts back exactly what was there", () => {
  const base64 = picture().toString("base64");
  const files = [base64, dataUrl(picture()), { data: "AAAA".repeat(300), mimeType: "audio/wav" }];
  const property = fc.property(fc.jsonValue(), fc.constantFrom(...files), (other, file) => {
    const output = { other, deep: [{ file }] };
    const spots = spotsIn(mapValue, output);
    expect(spots).toHaveLength(1);
    const inline = inlineIn(spots[0]);
    const stored = mapValue(output, () => ({ url: referenceTo({ ...inline, id }) }));
    expect(JSON.stringify(stored.deep).length).toBeLessThan(200);
    const refill = ({ value }) => asBytes(inline.base64, inline.contentType, parseReference(value).isBase64);
    expect(mapValue(stored, refill)).toEqual(output);
  });
  fc.assert(property, options);
});

it("leaves alone what only looks like a file", () => {
  const outputs = ["ACGT".repeat(999), { text: "a b".repeat(999), mimeType: "text/plain" }, dataUrl(picture(20))];
  const uneven = ["QR==", "Q===", "===="].map((end) => ({
    data: `${"AAAA".repeat(300)}${end}`,
    mimeType: "image/png",
  }));
  expect(spotsIn(mapValue, [...outputs, ...uneven, "https://example.com/a.png"])).toEqual([]);
});

it("changes nothing of JSON text but its files", () => {
  const text = (file) => `{ "id": 12345678901234567890,\n "inner": "{\\"shot\\":\\"${file}\\"}" }`;
  expect(mapText(text(dataUrl(picture())), () => ({ url: "here" }))).toBe(text("here"));
});

it("reads a data URL as browsers and encoders write it", () => {
  const textOf = (value) => Buffer.from(inlineIn({ value }).base64, "base64").toString();
  expect(["data:,bl%C3%A5", "data:text/plain;charset=utf-8,blå", "data:;base64,Ymz\r\nDpQ=="].map(textOf)).toEqual(
    Array(3).fill("blå"),
  );
  expect(inlineIn({ value: "data:;base64,AA==", contentType: "", name: "a.md" }).contentType).toBe("text/markdown");
});
