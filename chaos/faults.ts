import type { TestForge } from '../test/support/forges.ts';
import type { Fault, Match, SeenRequest } from '../test/support/github/index.ts';
import type { Dice } from './dice.ts';

export const settleTime = 1000;
const lag = 600;
/** A reply that has failed three times may be overtaken, and the campaign checks the order. */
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
  const sometimes = (chance: number, fits: (request: SeenRequest) => boolean): Match => ({
    when: (request) => fits(request) && dice.percent(chance),
  });
  const failing = (chance: number, fits: (request: SeenRequest) => boolean): Match => ({
    when(request) {
      if (!fits(request) || !dice.percent(chance)) return false;
      if (!/\/issues\/\d+\/comments$/.test(request.path)) return true;
      failures.set(request.path, (failures.get(request.path) ?? 0) + 1);
      return (failures.get(request.path) ?? 0) <= failuresPerThread;
    },
  });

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
