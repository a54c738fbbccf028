import { type Command, InvalidArgumentError } from 'commander';
import { defaultBatchBudget } from '../../domain/batch.ts';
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
const batchActions = lazyActions(() => import('../actions/batches.ts'));

const ticketOrBatch = `${ticketArgument}, or a batch as B-1`;

function dollars(written: string): number {
  const amount = Number(/^\$?(\d{1,9}(?:\.\d+)?)$/.exec(written.trim())?.[1]);
  if (amount > 0) return amount;
  throw new InvalidArgumentError('Give a number of US dollars above 0, such as 50.');
}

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
      "a ticket's whole chain, from request to receipts, or a batch's outcomes",
      'show T-12',
      'show https://github.com/acme/docs/issues/7',
    ),
  )
    .argument('<ticket>', ticketOrBatch)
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
    command(
      program,
      'ask',
      'make a request as the operator',
      'ask "Fix the typo in the install guide"',
      'ask --repository "acme/*" "Move CI to Node 22"',
    ),
  )
    .argument('<text...>', 'the request')
    .option(
      '--repository <name>',
      'the one that it is for, where there are several. A pattern starts a batch',
    )
    .option('-y, --yes', 'start a batch without being asked first')
    .option('--budget <dollars>', `the most that a batch may cost (default: ${defaultBatchBudget})`, dollars)
    .option('--no-wait', 'do not wait for the decision')
    .action(askActions('ask'));
  withFilter(
    command(program, 'batches', 'requests that were made in many repositories at once', 'batches'),
  ).action(batchActions('listBatches'));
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
    'run a blocked, failed or idle ticket again, or what failed in a batch',
    'retry T-12',
    'retry T-12 "The registry is back"',
    'retry B-1 --budget 200',
  )
    .argument('<ticket>', ticketOrBatch)
    .argument('[note...]', 'something for the worker to read first')
    .option('--budget <dollars>', "a batch's new budget", dollars)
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
  command(program, 'stop', 'end a ticket or a batch for good', 'stop T-12', 'stop B-1')
    .argument('<ticket>', ticketOrBatch)
    .action(ticketActions('stop'));
}
