import type { Settings } from '../../config/index.ts';
import { inDollars, type Meter, type ModelFault, type ModelRequest } from '../../domain/usage.ts';
import { allowedCapabilities } from '../../policy/capabilities.ts';
import { permittedDecisions, ruleOn } from '../../policy/decision.ts';
import type { RouterFacts } from '../../prompts/facts.ts';
import { routerPrompt } from '../../prompts/index.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';
import type { Router } from '../../runner/router.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import { repositoriesInWords } from '../../config/repository.ts';

const situation = { strength: 'explicit', held: false, said: [], tickets: [] } as const;

/** An Eval of a made-up message, which touches neither the ledger nor the forge. It is its own meter. */
export class SampleEval implements Meter {
  readonly #settings: Settings;
  readonly #requests = new Map<string, ModelRequest>();
  readonly #stopping = new AbortController();
  #reportedCost: number | undefined;
  #decision: string | undefined;
  /** What stopped it from outside: the provider, in its own words, or the time. */
  failure: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** As a sentence. */
  get cost(): string {
    const requests = [...this.#requests.values()];
    if (requests.length === 0) {
      const cost = this.#reportedCost;
      return cost ? `It cost ${inDollars(cost)}, by the agent's own count.` : 'Its price is unknown.';
    }
    if (requests.some(({ cost }) => cost === undefined)) return 'Its price is unknown.';
    return `It cost ${inDollars(requests.reduce((sum, { cost = 0 }) => sum + cost, 0))}.`;
  }

  /** Gives the kind of decision. */
  async judgeWith(router: Router): Promise<string> {
    const { budgets } = this.#settings;
    const overTime = `It took more than ${budgets.eval / 1000} s (budgets.eval).`;
    const timer = setTimeout(() => this.#stop(overTime), budgets.eval);
    const request = {
      prompt: routerPrompt({}, sampleFacts(this.#settings), router.kind),
      callTool: (call: ToolCall) => Promise.resolve(this.#answer(call)),
      decided: () => this.#decision !== undefined,
      meter: this,
    };
    try {
      this.#reportedCost = (await router.judge(request, this.#stopping.signal)).cost;
      return this.#decision ?? '';
    } finally {
      clearTimeout(timer);
    }
  }

  admit(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  record(request: ModelRequest): Promise<undefined> {
    this.#requests.set(request.id, request);
    return Promise.resolve(undefined);
  }

  fault({ reason }: ModelFault): void {
    this.#stop(reason);
  }

  #stop(reason: string): void {
    this.failure ??= reason;
    this.#stopping.abort();
  }

  #answer({ tool, input }: ToolCall): ToolAnswer {
    if (tool !== 'decide') return { refused: true, text: 'That cannot be read now. Decide without it.' };
    const ruling = ruleOn(routerTools.decide.input.parse(input), {
      ...situation,
      policy: this.#settings.policy,
    });
    if ('refusal' in ruling) return { refused: true, text: ruling.refusal };
    this.#decision ??= ruling.decision.kind;
    return { refused: false, text: 'Recorded. End your turn.' };
  }
}

function sampleFacts(settings: Settings): RouterFacts {
  const repository = repositoriesInWords(settings);
  const sender = { source: 'operator', id: 'operator', login: 'operator', kind: 'person' } as const;
  const thread = {
    id: 'operator:sample',
    url: 'operator:sample',
    title: 'A typo',
    author: sender,
    open: true,
  };
  const text = "@steward change 'instal' to 'install' in the README";
  const place = { id: thread.id, thread: thread.id, url: thread.url, at: new Date().toISOString() };
  return {
    ...{ repository, handle: 'steward', standing: 'allowed', strength: situation.strength, purpose: 'new' },
    trigger: { ...place, kind: 'message', sender, text, scope: 'issues', addressee: 'steward' },
    capabilities: allowedCapabilities(settings.policy, {}),
    permitted: permittedDecisions(situation),
    conversation: { thread, remarks: [] },
    ...{ rules: [], returnedBy: [], related: [], tickets: [], open: { newest: [], count: 0 } },
  };
}
