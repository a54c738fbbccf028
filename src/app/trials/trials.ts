import { randomBytes } from 'node:crypto';
import { oneLine } from '../../domain/markdown.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Operator } from '../commands/operator.ts';
import type { AppContext } from '../context.ts';
import { Refusal } from '../queries/refusal.ts';
import type { TrialRequest } from './plan-trial.ts';
import { dailyCapRefusal } from './spending.ts';
import type { Trial, TrialReport, TrialRouters } from './trial.ts';
import { describeTrial } from './words.ts';

const trialsKept = 20;

export interface TrialParts extends Pick<AppContext, 'ledger' | 'redact'> {
  /** Only in the running service. */
  readonly repositories?: AppContext['repositories'];
  /** It opens none yet, but refuses a model that cannot be used. */
  routersFor(
    model: string | undefined,
    repositories: readonly (RepositoryKey | null)[],
  ): Promise<TrialRouters>;
}

/** The trials of one process, which runs one at a time. They are no facts of the ledger, so a restart forgets them. */
export class Trials {
  readonly #parts: TrialParts;
  /** Newest first. */
  #kept: Trial[] = [];

  constructor(parts: TrialParts) {
    this.#parts = parts;
  }

  async start(operator: Operator, request: TrialRequest): Promise<TrialReport> {
    const [{ planTrial }, { Trial }] = await Promise.all([import('./plan-trial.ts'), import('./trial.ts')]);
    const plan = await planTrial(operator, this.#parts.repositories, request);
    const routers = await this.#parts.routersFor(request.model, [
      ...new Set(plan.cases.map((each) => each.repository)),
    ]);
    const fresh = randomBytes(4).toString('hex');
    const id = await operator.ledger.transact(async (tx) => {
      this.#refuseWhileRunning();
      const reached = await dailyCapRefusal(tx);
      if (reached) throw new Refusal('conflict', `Nothing was tried. ${reached}`);
      const detail = describeTrial({
        ...{ cases: request.cases, total: plan.cases.length, models: routers.models },
        ...{ promptRevision: plan.revision, drafts: Object.keys(request.drafts ?? {}) },
      });
      await recordAct(tx, operator.actor, { action: 'eval.run', subject: fresh, detail });
      return fresh;
    });
    // Any other id is that of the trial which this request began when it was first sent.
    if (id === fresh) {
      this.#refuseWhileRunning();
      this.#kept = [new Trial(id, this.#parts, plan, routers), ...this.#kept].slice(0, trialsKept);
    }
    return this.report(id);
  }

  /** Newest first. */
  reports(): TrialReport[] {
    return this.#kept.map((trial) => trial.report());
  }

  report(id: string): TrialReport {
    return this.#named(id).report();
  }

  /** Resolves once it has ended. */
  async ended(id: string): Promise<TrialReport> {
    const trial = this.#named(id);
    await trial.ended;
    return trial.report();
  }

  stop(id: string): Promise<TrialReport> {
    this.#named(id).stop('The operator stopped it.');
    return this.ended(id);
  }

  async close(): Promise<void> {
    this.#kept[0]?.stop('Steward was stopped.');
    await this.#kept[0]?.ended;
  }

  #named(id: string): Trial {
    const trial = this.#kept.find((each) => each.id === id);
    if (trial) return trial;
    const kept = `Steward keeps the last ${trialsKept}, until it is restarted.`;
    throw new Refusal('unknown', `There is no trial ${JSON.stringify(oneLine(id, 40))}. ${kept}`);
  }

  #refuseWhileRunning(): void {
    const [newest] = this.#kept;
    if (newest?.isRunning)
      throw new Refusal(
        'conflict',
        `The trial ${newest.id} is still running. Wait for it, or stop it on the panel's Eval page.`,
      );
  }
}

export function requireTrials(service: { readonly trials: Trials } | undefined): Trials {
  if (service) return service.trials;
  throw new Refusal('conflict', 'Trials need the running service. Run `steward start`.');
}
