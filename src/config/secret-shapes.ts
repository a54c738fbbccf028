const tokens = [
  /\bgh[pousr]_[A-Za-z0-9]{20}/,
  /\bgithub_pat_\w{20}/,
  /\bsk-[\w-]{0,100}[A-Za-z0-9]{20}/,
  /\bwhsec_[A-Za-z0-9+/]{20}/,
  /\b(?:xox[abepr]|xapp)-\d[\w-]{10}/,
  /\bAIza[\w-]{30}/,
  /\bAKIA[A-Z0-9]{16}/,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/,
  /:\/\/[^\s/:@]*:[^\s/@]+@/,
];

/** A well-known kind of token or key, or a URL with a password. */
export function holdsSecret(text: string): boolean {
  return tokens.some((token) => token.test(text));
}

export function namesSecret(name: string): boolean {
  return /(token|secret|passw(or)?d|passphrase|credentials?|(api|access|private|_)key|_pat|_auth)(_|$)|^key$/i.test(
    name,
  );
}

/** Steward's own credentials, which no agent may see. */
export function isOwnVariable(name: string): boolean {
  return /^((GITHUB|GITEA|FEISHU|TEMPORAL|STEWARD)_|SLACK_\w+_TOKEN$)/i.test(name);
}
