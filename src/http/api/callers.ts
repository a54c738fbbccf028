// Who calls the API, and what they may do.
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { OperationHead, WriteContext } from '../../app/operations/operation.ts';
import { operatorBy } from '../../domain/audit.ts';
import { isoTime } from '../../domain/time.ts';
import { reaches, type TokenRights } from '../../domain/token-rights.ts';
import { tokenActor } from '../../domain/token-sender.ts';
import { markUsed, tokenWithSecret } from '../../ledger/api-tokens.ts';
import type { Db } from '../../ledger/database.ts';
import { limitedView } from '../../ledger/limited-view.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import type { PanelContext } from '../panel/app.tsx';
import { bearerToken, isFromOwnPages, isKnownHost, type PanelAuth } from '../panel/auth.ts';
import { ApiError } from './contract.ts';

export interface ApiCaller extends TokenRights {
  /** A named token's hash, or `panel`. Keys and limits are kept by it. */
  readonly id: string;
  readonly tokenName?: string;
}

const theOperator: ApiCaller = { id: 'panel', readOnly: false };
const hour = 3_600_000;

/** A browser adds no bearer token by itself, so only a cookie needs its host name and its origin checked. */
export async function identify(
  c: Context<{ Bindings: HttpBindings }>,
  { settings, operator }: PanelContext,
  auth: PanelAuth,
): Promise<ApiCaller> {
  const secret = bearerToken(c);
  if (secret !== undefined)
    return auth.isToken(secret) ? theOperator : namedToken(operator.ledger.db, secret);
  if (!(await auth.admits(c)))
    throw unauthorized('Send a token as `Authorization: Bearer TOKEN`. `steward tokens create` makes one.');
  if (isKnownHost(c, settings.panel.host) && isFromOwnPages(c)) return theOperator;
  throw new ApiError(
    'forbidden',
    "The panel's cookie counts only from the panel's own pages. Send a bearer token.",
  );
}

async function namedToken(db: Db, secret: string): Promise<ApiCaller> {
  const row = await tokenWithSecret(db, secret);
  if (!row) throw unauthorized('Steward does not know that token. `steward tokens create` makes one.');
  if (row.revoked_at !== null) {
    const said = [`The token ${row.name} was revoked at ${isoTime(row.revoked_at)}.`, row.revoked_why];
    throw unauthorized(`${said.filter(Boolean).join(' ')} Ask Steward's operator for a new one.`);
  }
  // With a full disk, reads must still be answered.
  if (Date.now() - (row.used_at ?? 0) > hour) await markUsed(db, row, Date.now()).catch(() => undefined);
  return { ...row.body, id: row.hash, tokenName: row.name };
}

const unauthorized = (message: string): ApiError =>
  new ApiError('unauthorized', message, { 'www-authenticate': 'Bearer' });

/** It looks at no record, so a refusal tells nothing of what exists. */
export function authorize(
  { tokenName, readOnly, repositories }: ApiCaller,
  { scope, access }: OperationHead,
): void {
  const refuse = (why: string): ApiError => new ApiError('forbidden', `The token ${tokenName ?? ''} ${why}`);
  if (scope === 'operator' && tokenName !== undefined)
    throw refuse("is a named one, and this takes the panel's token, or a command on Steward's machine.");
  if (access === 'write' && readOnly)
    throw refuse('may only read. Use one that was made without --read-only.');
  if (scope === 'service' && repositories)
    throw refuse(
      'is limited to repositories, and this concerns them all. Use one that was made without --repository.',
    );
}

export async function contextFor(
  caller: ApiCaller,
  { settings, operator, service }: PanelContext,
): Promise<WriteContext> {
  const { db } = operator.ledger;
  const { tokenName } = caller;
  const limitedTo =
    caller.repositories &&
    (await allRepositories(db)).filter((each) => reaches(caller, each)).map(({ key }) => key);
  return {
    ...{ db: limitedTo ? limitedView(db, limitedTo) : db, wholeDb: db, limitedTo, tokenName },
    ...{ places: settings, settings, service },
    operator: { ...operator, actor: tokenName === undefined ? operatorBy('api') : tokenActor(tokenName) },
  };
}
