import type { Command } from 'commander';
import {
  command,
  lazyActions,
  ticketArgument,
  wholeNumber,
  withFilter,
  withJson,
  withPages,
} from './options.ts';

const statusActions = lazyActions(() => import('../actions/status.ts'));
const showActions = lazyActions(() => import('../actions/show.ts'));
const diffActions = lazyActions(() => import('../actions/diff.ts'));
const logsActions = lazyActions(() => import('../actions/logs.ts'));
const askActions = lazyActions(() => import('../actions/ask.ts'));
const ticketActions = lazyActions(() => import('../actions/tickets.ts'));

export function addTicketCommands(program: Command): void {
  withFilter(
    command(
      program,
      'status',
      'problems, then tickets that need a person, then the rest',
      'status',
      'status --all --json',
    ),
  )
    .option('--all', 'list ended tickets too')
    .action(statusActions('status'));
  withPages(
    command(
      program,
      'show',
      "a ticket's whole chain, from request to receipts",
      'show T-12',
      'show https://github.com/acme/docs/issues/7',
    ),
  )
    .argument('<ticket>', ticketArgument)
    .action(showActions('show'));
  withJson(command(program, 'logs', 'what the worker said and ran', 'logs T-12 -f'))
    .argument('<ticket>', ticketArgument)
    .option('-f, --follow', 'go on printing until the ticket ends')
    .action(logsActions('logs'));
  withJson(
    command(program, 'diff', "what a ticket's commits change", 'diff T-12', 'diff T-12 package-lock.json'),
  )
    .argument('<ticket>', ticketArgument)
    .argument('[path]', 'only this file, even if it is generated or long')
    .option('--stat', 'list the files, without their lines')
    .action(diffActions('diff'));
  withJson(
    command(program, 'ask', 'make a request as the operator', 'ask "Fix the typo in the install guide"'),
  )
    .argument('<text...>', 'the request')
    .option('--repository <name>', 'the one that it is for, where there are several')
    .option('--no-wait', 'do not wait for the decision')
    .action(askActions('ask'));
  command(
    program,
    'reply',
    "answer a ticket's question, or follow it up",
    'reply T-12 "Use the second option"',
  )
    .argument('<ticket>', ticketArgument)
    .argument('<text...>', 'the message')
    .action(ticketActions('reply'));
  command(
    program,
    'retry',
    'run a blocked, failed or idle ticket again',
    'retry T-12',
    'retry T-12 "The registry is back"',
  )
    .argument('<ticket>', ticketArgument)
    .argument('[note...]', 'something for the worker to read first')
    .action(ticketActions('retry'));
  command(
    program,
    'approve',
    "approve what a ticket waits with: its plan, or its commit's size",
    'approve T-12',
    'approve T-12 --plan 2',
  )
    .argument('<ticket>', ticketArgument)
    .option('--plan <number>', 'the plan that you have read: a newer one is not approved', wholeNumber(1))
    .action(ticketActions('approve'));
  command(program, 'stop', 'end a ticket for good', 'stop T-12')
    .argument('<ticket>', ticketArgument)
    .action(ticketActions('stop'));
}
