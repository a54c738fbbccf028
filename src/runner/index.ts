import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { startsWarm } from './agent/launch.ts';
import type { Terms } from './control-api.ts';
import { DiskRoom, type RoomWait } from './disk-room.ts';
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
  const room = DiskRoom.of(dir);
  let closed = false;

  function ticketRunner(ticket: string): TicketRunner {
    if (closed) throw new Error(`The runner is shutting down, and starts nothing for ${ticket}.`);
    const runner = tickets.get(ticket) ?? new TicketRunner(ticket, { ...options, dir }, stores);
    tickets.set(ticket, runner);
    return runner;
  }

  async function warmUp(ticket: string, terms: Terms): Promise<void> {
    if (!closed && !room.isFull) await ticketRunner(ticket).warmUp(terms);
  }

  function waitOf(ticket: string, signal: AbortSignal): RoomWait {
    const text = `The disk of ${dir} is full. The work goes on once there is room.`;
    return {
      signal,
      onWait: () => void options.control.appendLog(ticket, { kind: 'host', text }).catch(() => undefined),
    };
  }

  return {
    warmUp: keepsWarm ? warmUp : undefined,
    prepare: (ticket, signal) =>
      room.repeating(
        waitOf(ticket, signal),
        () => ticketRunner(ticket).prepare(signal),
        ({ passed }) => passed,
      ),
    async turn(turn, signal) {
      const { ticket } = turn;
      const { ending, read } = await room.once(waitOf(ticket, signal), () =>
        ticketRunner(ticket).turn(turn, signal),
      );
      // Whatever an agent says as it fails on a full disk, it is worth another try.
      return {
        ending: ending.kind === 'failed' && room.isFull ? { ...ending, transient: true } : ending,
        read,
      };
    },
    steer: async (turn) => tickets.get(turn.ticket)?.steer(turn),
    check: (ticket, commit, signal) =>
      room.repeating(
        waitOf(ticket, signal),
        () => ticketRunner(ticket).check(commit, signal),
        (run) => run?.result.passed ?? true,
      ),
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
