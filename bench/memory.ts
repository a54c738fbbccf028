import { eventually } from '../test/support/eventually.ts';
import type { Stage } from '../test/support/stage.ts';
import { type Figure, type Size, times } from './figure.ts';
import { usageOf } from './processes.ts';
import { withInstantRouter } from './service.ts';

const FEW = 10;

/** No turn ever ends, so all but three tickets stay queued. */
export function measure({ quick }: Size): Promise<Figure> {
  const many = quick ? 20 : 1000;
  return withInstantRouter({}, async (stage) => {
    const few = await memoryWith(stage, FEW);
    const between = await memoryWith(stage, Math.max(FEW, many / 10));
    const most = await memoryWith(stage, many);
    const ratio = most.total / few.total;
    return {
      title: `memory of the service and Temporal with ${many} open tickets`,
      measured: `${most.total} MiB (${times(ratio)})`,
      baseline: `${few.total} MiB with ${FEW}`,
      target: 'at most 1.3×',
      met: ratio <= 1.3,
      notes: [
        `The service went from ${few.service} to ${most.service} MiB,`,
        `and Temporal from ${few.temporal} to ${most.temporal}. With a tenth of the tickets the two had ${between.total}.`,
      ],
    };
  });
}

async function memoryWith(stage: Stage, tickets: number): Promise<Record<string, number>> {
  const { github, steward } = stage;
  const acknowledged = (): number => github.issues().filter((issue) => issue.replies().length > 0).length;
  for (let opened = github.issues().length; opened < tickets; opened++) {
    await eventually(() => acknowledged() > opened - FEW, { what: 'room for a request', timeout: 120_000 });
    await github.as('owner').openIssue('@steward-bot add a note');
  }
  await eventually(() => acknowledged() === tickets, { what: 'every acknowledgement', timeout: 120_000 });
  await steward.settled();
  const open = (await steward.status()).tickets.length;
  if (open !== tickets) throw new Error(`${open} tickets are open, not ${tickets}.`);
  const { service, temporal } = usageOf(stage);
  return { service: service.memory, temporal: temporal.memory, total: service.memory + temporal.memory };
}
