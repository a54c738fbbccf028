import { z } from 'zod';
import * as commands from '../commands/pause.ts';
import { writeOperation } from './operation.ts';

const outcome = z.object({ changed: z.boolean().describe('False if it was so already.') });

export const pause = writeOperation({
  name: 'pause',
  summary: 'Hold back Evals, turns, deliveries and replies',
  method: 'POST',
  path: '/pause',
  scope: 'service',
  worksWhileStopped: true,
  input: z.strictObject({}),
  output: outcome,
  run: async ({ operator }) => ({ changed: await commands.pause(operator) }),
});

export const resume = writeOperation({
  name: 'resume',
  summary: 'Go on after a pause',
  method: 'POST',
  path: '/resume',
  scope: 'service',
  worksWhileStopped: true,
  input: z.strictObject({}),
  output: outcome,
  run: async ({ operator }) => ({ changed: await commands.resume(operator) }),
});
