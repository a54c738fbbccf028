import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { startsWarm } from './agent/launch.ts';
import type { Terms } from './control-api.ts';
import type { Runner, RunnerOptions } from './runner.ts';
import { TicketRunner } from './ticket-runner.ts';
import { WarmAgents } from './warm-agents.ts';
import { DependencyStore } from './workspace/dependencies/store.ts';
import { removeReserved } from './workspace/index.ts';
import { Seeds } from './workspace/seed.ts';

export { checkAgent } from './agent/launch.ts';
export type { AgentSettings } from './agent/profile.ts';
export type { RunnerOptions } from './runner.ts';
export { createAgentRouter } from './agent-router.ts';
export { createDirectRouter } from './direct-router.ts';
export type { Router } from './router.ts';

export async function createRunner(options: RunnerOptions): Promise<Runner> {
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const dir = await realpath(options.dir);
  await removeReserved(options.sandbox, dir);
  const tickets = new Map<string, TicketRunner>();
  const seeds = await Seeds.open(join(dir, '.seed'));
  const dependencies = await DependencyStore.open(join(dir, '.dependencies'), options.sandbox);
  const { warm = { max: 0, keep: 0 } } = options;
  const keepsWarm = warm.max > 0 && startsWarm(options.agent);
  const stores = { seeds, dependencies, warmAgents: new WarmAgents(warm) };
  let closed = false;

  function ticketRunner(ticket: string): TicketRunner {
    if (closed) throw new Error(`The runner is shutting down, and starts nothing for ${ticket}.`);
    const runner = tickets.get(ticket) ?? new TicketRunner(ticket, { ...options, dir }, stores);
    tickets.set(ticket, runner);
    return runner;
  }

  async function warmUp(ticket: string, terms: Terms): Promise<void> {
    if (!closed) await ticketRunner(ticket).warmUp(terms);
  }

  return {
    warmUp: keepsWarm ? warmUp : undefined,
    prepare: async (ticket, signal) => ticketRunner(ticket).prepare(signal),
    turn: async (turn, signal) => ticketRunner(turn.ticket).turn(turn, signal),
    steer: async (turn) => tickets.get(turn.ticket)?.steer(turn),
    check: async (ticket, commit, signal) => ticketRunner(ticket).check(commit, signal),
    killJobs: async (ticket, jobs) => tickets.get(ticket)?.killJobs(jobs),
    release: async (ticket) => tickets.get(ticket)?.release(),
    evict: async (ticket) => ticketRunner(ticket).evict(),
    async remove(ticket) {
      await ticketRunner(ticket).remove();
      tickets.delete(ticket);
    },
    async close() {
      closed = true;
      dependencies.close();
      await Promise.all([...tickets.values()].map((runner) => runner.close()));
    },
  };
}
