/** As 12,345. `toLocaleString` would first load a locale, which takes a good part of a command's time. */
export const countInWords = (count: number): string =>
  String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ',');
