import { render } from "preact";
import { takeTokenFromLink } from "./account/token.ts";
import { App } from "./app.tsx";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
// A file that misses its drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
// A picture dragged within the page would count as a dropped file.
addEventListener("dragstart", (event) => event.target instanceof HTMLImageElement && event.preventDefault());

render(<App />, document.body);
