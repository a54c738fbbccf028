import { createToken, listTokens, revokeToken } from '../../app/operations/tokens.ts';
import { rightsInWords, type TokenView } from '../../app/queries/tokens.ts';
import { callOnce } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { localTime } from '../layout.ts';
import { printPages } from '../print-pages.ts';
import { print, printJson, warn } from '../terminal.ts';

type CreateFlags = Omit<Flags, 'repository'> & {
  readonly readOnly?: boolean;
  readonly repository?: string[];
};

export async function create({ readOnly, repository, ...flags }: CreateFlags, name: string): Promise<void> {
  const made = await callOnce(flags, createToken, { name, readOnly, repositories: repository });
  if (flags.json) return printJson(made);
  // Apart from the token, which may be on its way into a file or a variable.
  warn(`The token ${made.name} may ${rightsInWords(made)}. It is shown only this once:`);
  print(made.token);
}

export function list(flags: ListFlags): Promise<void> {
  return printPages(flags, (call, page) => call(listTokens, page), {
    none: 'No tokens. Make one with: steward tokens create NAME',
    head: ['NAME', 'MAY', 'MADE', 'STATE'],
    row: (token) => [token.name, rightsInWords(token), localTime(token.createdAt), describeTokenState(token)],
  });
}

function describeTokenState({ usedAt, revokedAt, revokedBecause }: TokenView): string {
  if (revokedAt) return [`revoked ${localTime(revokedAt)}`, revokedBecause].filter(Boolean).join('. ');
  return usedAt ? `used ${localTime(usedAt)}` : 'never used';
}

export async function revoke(flags: Flags, name: string): Promise<void> {
  print(`Revoked ${(await callOnce(flags, revokeToken, { name })).name}.`);
}
