import { failuresBeforePassing, isReply } from '../src/domain/receipt.ts';
import type { TestForge } from '../test/support/forges.ts';
import type { Fault, Match, SeenRequest } from '../test/support/github/index.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Dice } from './dice.ts';
import { fromBothLedgers } from './restore.ts';

export const settleTime = 1000;
const lag = 600;
/** Outside an outage no reply fails so often that it may be overtaken. */
export const failuresPerThread = 2;

export const isWrite = ({ method, path }: SeenRequest) =>
  method === 'POST' && /\/(comments|labels|pulls|git-receive-pack)$/.test(path);

/** Makes the forge unreliable. Gives each fault, which counts its hits. Only the stand-in can be made to lag. */
export function setFaults({ faults }: TestForge, dice: Dice): Record<string, Fault> {
  const failures = new Map<string, number>();
  const isApi = ({ path }: SeenRequest) =>
    /^(\/api\/v1)?\/(repos|repositories|user\/repos|graphql)\b/.test(path);
  const isRead = (request: SeenRequest) =>
    (request.method === 'GET' || request.path === '/graphql') && isApi(request);
  const sometimes = (chance: number, fits: (request: SeenRequest) => boolean): Match => {
    const wins = dice.sometimes(chance);
    return { when: (request) => fits(request) && wins() };
  };
  const mayFail = ({ path }: SeenRequest) =>
    !/\/issues\/\d+\/comments$/.test(path) || (failures.get(path) ?? 0) < failuresPerThread;
  const failing = (chance: number, fits: (request: SeenRequest) => boolean): Match => {
    const { when } = sometimes(chance, (request) => fits(request) && mayFail(request));
    const count = ({ path }: SeenRequest) => failures.set(path, (failures.get(path) ?? 0) + 1);
    return { when: (request) => when(request) && Boolean(count(request)) };
  };

  faults.lag({}, { ms: lag });
  return {
    'writes rate-limited': faults.retryAfter(sometimes(4, (request) => isWrite(request) && isApi(request))),
    'reads rate-limited': faults.retryAfter(sometimes(0.3, isRead), { status: 429 }),
    'writes refused': faults.down(failing(4, isWrite)),
    'writes stored, then 500': faults.storeThenFail(failing(10, isWrite)),
    'writes stored, then dropped': faults.storeThenDrop(failing(6, isWrite)),
    'answers to writes cut short': faults.cutBody(failing(6, isWrite)),
    'answers to reads cut short': faults.cutBody(failing(1, isRead)),
  };
}

/** The words of each reply that failed so often that Steward no longer promises its place in the order. */
export async function overtakableReplies(steward: Steward) {
  const rows = await fromBothLedgers(steward, (db) => db.selectFrom('receipts').select('body').execute());
  const failed = rows.filter(({ body }) => body.failures >= failuresBeforePassing && isReply(body.content));
  return [...new Set(failed.map(({ body }) => body.content.text as string))];
}
