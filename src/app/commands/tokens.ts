import { randomBytes } from 'node:crypto';
import { operatorBy } from '../../domain/audit.ts';
import { oneLine } from '../../domain/markdown.ts';
import { isPattern } from '../../domain/repository.ts';
import { type RepositoryGrant, tokenPrefix } from '../../domain/token-rights.ts';
import { addToken, revokeTokens, tokenInForce } from '../../ledger/api-tokens.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { Refusal } from '../queries/refusal.ts';
import { repositoriesNamed, repositoryLabels, selectorIn } from '../queries/repositories.ts';
import { rightsInWords, type TokenView, tokenView } from '../queries/tokens.ts';
import type { Operator } from './operator.ts';

export interface TokenOrder {
  readonly name: string;
  readonly readOnly?: boolean | undefined;
  /** Names and patterns. */
  readonly repositories?: readonly string[] | undefined;
}

/** This is the only time that the token itself is known. */
export async function createToken(
  { ledger, actor }: Operator,
  order: TokenOrder,
): Promise<TokenView & { token: string }> {
  const name = tokenName(order.name);
  const token = tokenPrefix + randomBytes(24).toString('hex');
  return ledger.transact(async (tx) => {
    if (await tokenInForce(tx.db, name))
      throw new Refusal(
        'conflict',
        `There is a token ${name} already. Choose another name, or revoke that one first.`,
      );
    const repositories =
      order.repositories &&
      (await Promise.all(order.repositories.map((written) => parseRepositoryGrant(tx.db, written))));
    const row = await addToken(tx, name, token, { readOnly: order.readOnly ?? false, repositories });
    const view = tokenView(row, await repositoryLabels(tx.db));
    await recordAct(tx, actor, {
      action: 'token.create',
      subject: name,
      detail: `May ${rightsInWords(view)}.`,
    });
    return { ...view, token };
  });
}

/** Gives its name. */
export function revokeToken({ ledger, actor }: Operator, written: string): Promise<string> {
  return ledger.transact(async (tx) => {
    const [name] = await revokeTokens(tx, { name: tokenName(written) });
    if (!name)
      throw new Refusal(
        'unknown',
        `No token ${oneLine(written, 60)} is in force. \`steward tokens list\` lists them.`,
      );
    await recordAct(tx, actor, { action: 'token.revoke', subject: name });
    return name;
  });
}

/** A backup cannot know which of its tokens were revoked after it was taken. */
export async function revokeRestoredTokens(tx: Tx, backedUpAt: number): Promise<void> {
  const detail = 'The ledger was restored from a backup.';
  for (const subject of await revokeTokens(tx, { madeBy: backedUpAt }, detail))
    await recordAct(tx, operatorBy('cli'), { action: 'token.revoke', subject, detail });
}

/** The refusal does not repeat what was written, which may be a token itself. */
function tokenName(written: string): string {
  const name = written.trim().toLowerCase();
  if (/^[a-z\d][\w.-]{0,39}$/.test(name)) return name;
  throw new Refusal(
    'invalid',
    "A token's name has up to 40 letters, digits, dots and dashes, and begins with a letter or a digit, as in: alerts",
  );
}

async function parseRepositoryGrant(db: Db, written: string): Promise<RepositoryGrant> {
  const [{ key }] = await repositoriesNamed(db, written);
  const { name: pattern, forge } = selectorIn(written);
  return isPattern(written) ? { pattern, forge } : { key };
}
