import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { showTrial, startTrial, stopTrial } from '../../app/operations/trials.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import type { CaseChange } from '../../app/trials/score.ts';
import type { TrialReport } from '../../app/trials/trial.ts';
import * as words from '../../app/trials/words.ts';
import { readTextFile } from '../../config/text-file.ts';
import { oneLine } from '../../domain/markdown.ts';
import { secondsInWords } from '../../domain/stats/words.ts';
import { describeRouting } from '../../policy/routing.ts';
import { type Call, isRemote, withSteward } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { blocks, fields, section, table } from '../layout.ts';
import { printRecord, warn } from '../terminal.ts';

type TrialInput = z.input<typeof startTrial.input>;

interface EvalFlags
  extends Flags, Pick<TrialInput, 'only' | 'limit' | 'model' | 'revision' | 'compare' | 'maxCost'> {
  readonly past?: boolean;
  /** Each is `PART=FILE`. */
  readonly prompt?: readonly string[];
  readonly minAccuracy?: number;
}

const exitStatus = { incomplete: 1, belowMinimum: 3 };

export async function evaluate(flags: EvalFlags): Promise<void> {
  const { past, only, repository, limit, model, revision, compare, maxCost, minAccuracy = 0 } = flags;
  const drafts = await readDrafts(flags.prompt ?? []);
  const cases = past ? 'past' : 'builtIn';
  const input = { cases, only, repository, limit, model, revision, drafts, compare, maxCost } as const;
  // The built-in cases need no forge, so they run here, as in CI.
  const connected =
    past || isRemote(flags) ? withSteward : (await import('../local-trials.ts')).withLocalTrials;
  const report = await connected(flags, (call) => follow(call, input));
  printRecord(flags, report, reportText);

  const { right, of } = report.score;
  if (report.reason !== null) {
    warn(`It stopped after ${of} of ${report.total} cases. ${report.reason}`);
    process.exitCode = exitStatus.incomplete;
  } else if (100 * right < minAccuracy * of) {
    warn(`${words.describeAccuracy(report.score)} is below the ${minAccuracy}% of --min-accuracy.`);
    process.exitCode = exitStatus.belowMinimum;
  }
}

async function readDrafts(written: readonly string[]): Promise<Record<string, string>> {
  const drafts = new Map<string, string>();
  for (const each of written) {
    const [, part, file] = /^([^=]+)=(.+)$/.exec(each) ?? [];
    if (!part || !file)
      throw new Refusal('invalid', '--prompt takes a part and its file, such as: --prompt router=router.md');
    if (drafts.has(part)) throw new Refusal('invalid', `--prompt names ${part} twice. Give one file for it.`);
    const text = await readTextFile(file);
    if (text === undefined) throw new Refusal('invalid', `There is no file ${file}. Check its path.`);
    drafts.set(part, text);
  }
  return Object.fromEntries(drafts);
}

/** Ctrl-C stops the trial, wherever it runs, and still gives what it has found. */
async function follow(call: Call, input: TrialInput): Promise<TrialReport> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    let report = await call(startTrial, input);
    const named = { trial: report.id };
    warn(`Trying ${words.describeTrial(report)}.`);
    for (let wait = 50, shownAt = Date.now(); report.state === 'running'; wait = Math.min(1000, 2 * wait)) {
      await sleep(wait);
      report = await (interrupted.signal.aborted ? call(stopTrial, named) : call(showTrial, named));
      const progress = `${report.done} of ${report.total} cases. Cost: ${words.describeSpending(report)}`;
      if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${report.state === 'running' ? progress : ''}`);
      else if (Date.now() - shownAt > 30_000) {
        warn(progress);
        shownAt = Date.now();
      }
    }
    return report;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

function reportText(report: TrialReport): string {
  const { changes, skipped, score, inForce } = report;
  const skips = skipped.map((each) => `${each.url ?? each.case}: ${oneLine(each.reason, 300)}`);
  return blocks(
    ...changes.map((change) => changeText(report, change)),
    section('Skipped', skips.join('\n')),
    score.of > 0
      ? table([
          ...(inForce ? [['', 'TRIED', 'IN FORCE']] : []),
          ...words.detailRows(report),
          [],
          ...words.scoreRows(report),
        ])
      : '',
    `It took ${secondsInWords(report.seconds)}. Cost in all: ${words.describeSpending(report)}.`,
  );
}

function changeText(report: TrialReport, change: CaseChange): string {
  return section(
    change.url ?? change.case,
    fields({
      Message: change.headline,
      [words.expectedName(report)]: words.describeExpected(change),
      'In force': change.inForce && describeRouting(change.inForce),
      Decided: describeRouting(change.decided),
      Because: oneLine(change.reason, 500),
    }),
  );
}
