import type { User } from "../../src/client/index.ts";

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"];
const ORDERS = [412, 438, 521, 497, 634, 702];

const bars = ORDERS.map((orders, index) => {
  const [x, height] = [28 + index * 76, Math.round(orders / 6.5)];
  return `<rect x="${x}" y="${138 - height}" width="48" height="${height}" rx="3" fill="#3d9970"/>
<text x="${x + 24}" y="${131 - height}">${orders}</text><text x="${x + 24}" y="156">${MONTHS[index]}</text>`;
});

const CHART = `<svg xmlns="http://www.w3.org/2000/svg" width="484" height="168" font-family="sans-serif" font-size="12"
text-anchor="middle" fill="#55605a"><rect width="484" height="168" fill="#f7f8f6"/>${bars.join("")}</svg>`;

const CSV = `month,orders\n${MONTHS.map((month, index) => `${month},${ORDERS[index]}\n`).join("")}`;
const FINDING = "Orders grew **70%** from January to June, with one dip in April.";
const REPORT = `# Orders, first half\n\n${FINDING}\n\n![Orders by month](charts/orders.svg)\n`;

const use = (id: string, name: string, input: object, output: string) => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }] },
  { role: "tool", tool_call_id: id, content: output },
];

const OTHERS = {
  "support-4182": "Refund for a late delivery",
  "triage-0310": "Why the nightly build fails",
  "docs-api": "Draft the migration guide",
  "trip-lisbon": "Three days in Lisbon",
};

/** Writes a few made-up sessions, and returns the id of the one that has most to show. */
export async function writeExample(user: User): Promise<string> {
  for (const [id, title] of Object.entries(OTHERS)) await user.session(id).update({ title });
  const session = user.session("orders-h1");
  await session.update({ title: "Orders in the first half" });
  await session.files.createDirectory("drafts");
  await session.files.writeMany([
    { path: "data/orders.csv", content: CSV },
    { path: "charts/orders.svg", content: CHART },
    { path: "report.md", content: REPORT },
  ]);
  await session
    .history()
    .append([
      { role: "system", content: "You are a careful analyst. Keep your work in files." },
      { role: "user", content: "How did orders develop? The figures are in `data/orders.csv`." },
      ...use("c1", "file_access_read", { file_name: "data/orders.csv" }, CSV),
      ...use("c2", "file_access_write", { file_name: "charts/orders.svg", content: CHART }, "Wrote charts/orders.svg."),
      { role: "assistant", content: `${FINDING}\n\n![Orders by month](charts/orders.svg)` },
      { role: "user", content: "Good. Put that in a short report." },
      ...use("c3", "file_access_write", { file_name: "report.md", content: REPORT }, "Wrote report.md."),
      { role: "assistant", content: "Done: [report.md](report.md) has the finding and the chart." },
    ]);
  return session.id;
}
