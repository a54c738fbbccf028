// Reads what a trial is asked to do, and refuses all that it can before a model is called.
import { oneLine } from '../../domain/markdown.ts';
import { newestPrompts } from '../../ledger/prompts.ts';
import type { Overrides } from '../../prompts/facts.ts';
import { routerPartNames } from '../../prompts/parts.ts';
import { type Operator, recordedText } from '../commands/operator.ts';
import type { AppContext } from '../context.ts';
import { partNamed, revisionNamed } from '../queries/prompts.ts';
import { Refusal } from '../queries/refusal.ts';
import type { RepositoryFilter } from '../queries/repositories.ts';
import { builtInCases } from './built-in/cases.ts';
import { pastCases } from './past/cases.ts';
import type { TrialCase } from './trial-case.ts';

const usualPastCases = 50;

export interface TrialRequest {
  readonly cases: 'builtIn' | 'past';
  /** Of built-in cases: one group, or one case. */
  readonly only?: string | undefined;
  /** Of past cases. */
  readonly repositories?: RepositoryFilter;
  readonly limit?: number | undefined;
  readonly model?: string | undefined;
  /** The newest by default. `drafts` take the place of its parts. */
  readonly revision?: number | undefined;
  readonly drafts?: Overrides | undefined;
  /** Has each case judged with what is in force too. */
  readonly compare?: boolean | undefined;
  readonly maxCost?: number | undefined;
}

export interface TrialPlan {
  readonly request: TrialRequest;
  readonly revision: number;
  readonly parts: Overrides;
  readonly partsInForce: Overrides;
  readonly cases: readonly TrialCase[];
  /** Removes what its cases have put on disk. */
  close(): Promise<void>;
}

/** Only the running service has `repositories`. */
export async function planTrial(
  operator: Operator,
  repositories: AppContext['repositories'] | undefined,
  request: TrialRequest,
): Promise<TrialPlan> {
  const { db } = operator.ledger;
  const inForce = await newestPrompts(db);
  const { revision, parts } =
    request.revision === undefined ? inForce : await revisionNamed(db, request.revision);
  const drafts = Object.entries(request.drafts ?? {}).map(([written, text]): [string, string] => {
    const name = partNamed(written);
    if (!routerPartNames.includes(name))
      throw invalid(
        `The router never reads "${name}", so it cannot be tried. It reads: ${routerPartNames.join(', ')}.`,
      );
    return [name, recordedText(operator, `draft of ${name}`, text)];
  });
  if (request.compare && drafts.length === 0 && request.model === undefined && revision === inForce.revision)
    throw invalid(
      'There is nothing to compare with what is in force. Give a model, a draft or another revision.',
    );
  const prompts = {
    revision,
    parts: { ...parts, ...Object.fromEntries(drafts) },
    partsInForce: inForce.parts,
  };
  if (request.cases === 'builtIn') return { request, ...prompts, ...(await chosenBuiltIn(request)) };

  if (request.only !== undefined)
    throw invalid('Only the built-in cases have groups. Choose past ones by repository.');
  if (!repositories)
    throw new Refusal('conflict', 'Past requests need the running service. Run `steward start`.');
  const served = { ledger: operator.ledger, repositories };
  const cases = await pastCases(served, request.repositories, request.limit ?? usualPastCases);
  if (cases.length === 0)
    throw new Refusal('conflict', 'The router has decided nothing there yet. Try the built-in cases.');
  return { request, ...prompts, cases, close: () => Promise.resolve() };
}

async function chosenBuiltIn({
  only,
  limit,
  repositories,
}: TrialRequest): Promise<Pick<TrialPlan, 'cases' | 'close'>> {
  if (repositories)
    throw invalid('The built-in cases are in no repository of yours. Name one only for past requests.');
  const all = await builtInCases();
  const wanted = only?.trim().toLowerCase();
  const cases = all.cases.filter(
    ({ id, group }) => wanted === undefined || wanted === id || wanted === group,
  );
  if (cases.length > 0) return { ...all, cases: cases.slice(0, limit) };
  const groups = [...new Set(all.cases.map(({ group }) => group))].join(', ');
  throw invalid(
    `There is no group or case ${JSON.stringify(oneLine(only ?? '', 80))}. The groups are: ${groups}.`,
  );
}

const invalid = (message: string): Refusal => new Refusal('invalid', message);
