import type { Changes } from '../shared/account/survey.ts';

/** The surveys of one installation. One may outlast the poll that began it, and a later poll then takes its answer. */
export class InstallationSurvey {
  /** Its last survey outlasted the wait, or is doing so. */
  isSlow = false;
  readonly #waitMs: number;
  #running: Promise<void> | undefined;
  #answer: Changes = { sightings: [], unseen: [] };
  #defect: { readonly error: unknown } | undefined;

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** Begins one, unless one is under way. It never rejects. */
  run(ask: () => Promise<Changes>): Promise<void> {
    this.#running ??= this.#run(ask).finally(() => (this.#running = undefined));
    return this.#running;
  }

  /** Each sighting is given once. A failure stands until the next answer. */
  take(): Changes {
    const [answer, defect] = [this.#answer, this.#defect];
    this.#answer = { ...answer, sightings: [] };
    this.#defect = undefined;
    if (defect) throw defect.error;
    if (this.#running) this.isSlow = true;
    return answer;
  }

  async #run(ask: () => Promise<Changes>): Promise<void> {
    const began = performance.now();
    try {
      const answer = await ask();
      this.#answer = { ...answer, sightings: [...this.#answer.sightings, ...answer.sightings] };
    } catch (error) {
      this.#defect = { error };
    }
    this.isSlow = performance.now() - began > this.#waitMs;
  }
}
