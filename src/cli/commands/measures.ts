import { type Command, InvalidArgumentError } from 'commander';
import { command, lazyActions, wholeNumber, withJson } from './options.ts';

const statsActions = lazyActions(() => import('../actions/stats.ts'));
const evalActions = lazyActions(() => import('../actions/eval.ts'));

export function addMeasureCommands(program: Command): void {
  withJson(
    command(
      program,
      'stats',
      'outcomes, times and cost of tickets',
      'stats',
      'stats --since 12w --repository "acme/lib-*"',
      'stats --since 2026-03-01 --until 2026-03-31 --json',
    ),
  )
    .option('--since <when>', 'the first day, a length such as 7d or 12w, or all (default: 30d)')
    .option('--until <date>', 'the last day, in UTC (default: today)')
    .option('--repository <name>', 'only that one, or those that match a pattern such as "acme/lib-*"')
    .action(statsActions('stats'));

  withJson(
    command(
      program,
      'eval',
      'judge how a model or a draft prompt routes, and change nothing',
      'eval --limit 20',
      'eval --prompt router=router.md --compare',
      'eval --past --model deepseek/deepseek-flash',
      'eval --min-accuracy 90 --json',
    ),
  )
    .option('--past', "replay this installation's own requests, in place of the built-in cases")
    .option('--model <name>', "try this model in place of the router's")
    .option('--prompt <part=file>', 'try a draft of a part; may be repeated', collect)
    .option('--revision <number>', 'try an earlier revision of the prompts', wholeNumber(0))
    .option('--compare', 'judge each case with what is in force too, at twice the cost')
    .option('--only <name>', 'one group of built-in cases, or one case')
    .option('--repository <name>', 'with --past: only that one, or those that match a pattern')
    .option('--limit <count>', 'how many cases (default: all built-in ones, or the last 50)', wholeNumber(1))
    .option('--max-cost <dollars>', 'stop at this cost (default: 5)', dollars)
    .option('--min-accuracy <percent>', 'exit with 3 below this, such as 90', percent)
    .action(evalActions('evaluate'));
}

const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

function dollars(written: string): number {
  const amount = Number(/^\$?(\d*\.?\d+)$/.exec(written)?.[1]);
  if (amount > 0) return amount;
  throw new InvalidArgumentError('Give US dollars above 0, such as 2.50.');
}

/** 0.9 is surely meant as 90%, and would let nearly anything pass. */
function percent(written: string): number {
  const amount = Number(/^(\d*\.?\d+)%?$/.exec(written)?.[1]);
  if (amount === 0 || (amount > 1 && amount <= 100)) return amount;
  throw new InvalidArgumentError('Give a percentage up to 100, such as 90, and not a fraction.');
}
