import type { Command } from 'commander';
import { command, lazyActions, withJson, withPages } from './options.ts';

const tokenActions = lazyActions(() => import('../actions/tokens.ts'));

export function addTokenCommands(program: Command): void {
  const making = ['tokens create alerts --repository acme/docs', 'tokens create dashboard --read-only'];
  const tokens = command(
    program,
    'tokens',
    'named tokens for the HTTP API',
    ...making,
    'tokens revoke alerts',
  );
  withJson(command(tokens, 'create', 'make a token, and print it this once', ...making))
    .argument('<name>', 'what the audit trail and its tickets are to call it')
    .option('--read-only', 'it may change nothing')
    .option(
      '--repository <name>',
      'limit it to that one, or to a pattern such as "acme/lib-*"; repeat it for more',
      (written, earlier: string[] | undefined) => [...(earlier ?? []), ...written.split(',')],
    )
    .action(tokenActions('create'));
  withPages(command(tokens, 'list', 'the tokens, and what each may do', 'tokens list')).action(
    tokenActions('list'),
  );
  command(tokens, 'revoke', 'refuse a token from now on', 'tokens revoke alerts')
    .argument('<name>', 'its name')
    .action(tokenActions('revoke'));
}
