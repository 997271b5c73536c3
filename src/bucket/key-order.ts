/** A string that `<` orders as UTF-8 orders the key. UTF-16 differs only in putting surrogates below U+E000. */
export const rankOf = (key: string): string =>
  key.replace(/[\ud800-\uffff]/g, (unit) => {
    const code = unit.charCodeAt(0);
    return String.fromCharCode(code < 0xe000 ? code + 0x2000 : code - 0x800);
  });
