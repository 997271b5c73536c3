import { literalFinder } from "../../wire/literal.ts";

const MAX_MARKS = 500;

function* rangesIn(row: Element, words: readonly string[]): Generator<Range> {
  const forms = [...new Set(words.flatMap((word) => [word.normalize("NFC"), word.normalize("NFD")]))];
  const finders = forms.map((form) => [literalFinder(form), form.length] as const);
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("summary, h3:is(.unfolded > *)")) continue;
    const text = node.textContent ?? "";
    for (const [indexIn, length] of finders) {
      for (let end = 0, at = indexIn(text); at >= 0; at = indexIn(text.slice(end))) {
        end += at + length;
        const range = new Range();
        range.setStart(node, end - length);
        range.setEnd(node, end);
        yield range;
      }
    }
  }
}

/** Marks the words in the current rows, without touching their text, and gives the first place. */
export function markWords(scroller: HTMLElement, words: readonly string[]): Range | undefined {
  const ranges: Range[] = [];
  for (const row of scroller.querySelectorAll("article[aria-current=true] .content")) {
    for (const range of rangesIn(row, words)) if (ranges.push(range) >= MAX_MARKS) break;
  }
  CSS.highlights?.set("sought", new Highlight(...ranges));
  return ranges[0];
}

/** Scrolls each box around the range, from the innermost up to `scroller`, in which it is out of sight. */
export function reveal(range: Range, scroller: HTMLElement): void {
  for (let box = range.startContainer.parentElement; box && scroller.contains(box); box = box.parentElement) {
    const [place, view] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (place.top < view.top || place.bottom > view.bottom) box.scrollTop += place.top - view.top - view.height / 2;
    if (place.left < view.left || place.right > view.right) box.scrollLeft += place.left - view.left - view.width / 2;
  }
}
