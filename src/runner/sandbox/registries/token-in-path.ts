/** As short as the tokens of hosted registries get. A UUID has no such run, and mostly names a project or a feed. */
const LONG_RUN = /[a-z\d]{16,}/gi;
const KEY_AS_UUID = /\/auth\/[\da-f-]{36}/i;
/** A name is made of words. Random text changes sooner between small letters, capitals and digits. */
const MIN_MEAN_WORD_LENGTH = 3.5;

/** Such a token cannot be kept on the host, since the registry's answers repeat the path. */
export function hasTokenInPath(address: string): boolean {
  const path = URL.parse(address)?.pathname ?? '';
  return KEY_AS_UUID.test(path) || (path.match(LONG_RUN) ?? []).some(looksRandom);
}

function looksRandom(text: string): boolean {
  const words = text.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  return text.length / words.length < MIN_MEAN_WORD_LENGTH;
}
