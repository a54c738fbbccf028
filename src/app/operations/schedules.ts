import { z } from 'zod';
import { firingOutcomes, type FiringResult } from '../../domain/schedule.ts';
import { isPaused } from '../../ledger/facts.ts';
import { queryScheduleRuns, scheduleNamed, querySchedules } from '../queries/schedules.ts';
import * as commands from '../schedules/fire.ts';
import { openEnum, repositoryField, time } from './fields.ts';
import { readOperation, repositoriesFor, writeOperation } from './operation.ts';

const scheduleField = z.string().describe('Its `id` in the settings.');

const run = z.object({
  time: time.describe('What it was due at, or when someone asked for it.'),
  firedAt: time,
  by: z.string().nullable().describe('Who asked for it. Null if it came by the clock.'),
  outcome: openEnum<FiringResult['outcome']>().describe(`One of ${firingOutcomes.join(', ')}.`),
  detail: z.string(),
  trigger: z.string().nullable(),
  ticket: z.string().nullable(),
  pullRequest: z.string().nullable(),
});

const schedule = z.object({
  id: z.string(),
  cron: z.string(),
  timezone: z.string(),
  repository: z.string(),
  instruction: z.string(),
  nextRun: time,
  lastRun: run.nullable(),
  isFailing: z.boolean(),
});

export const listSchedules = readOperation({
  name: 'listSchedules',
  summary: 'The schedules, each with its next and last run',
  method: 'GET',
  path: '/schedules',
  scope: 'repositories',
  input: z.strictObject({ repository: repositoryField }),
  output: z.object({ items: z.array(schedule) }),
  run: async (context, { repository }) => ({
    items: await querySchedules(context.db, await repositoriesFor(context, repository)),
  }),
});

export const showSchedule = readOperation({
  name: 'showSchedule',
  summary: 'A schedule, with its latest runs',
  method: 'GET',
  path: '/schedules/{schedule}',
  scope: 'repositories',
  input: z.strictObject({ schedule: scheduleField }),
  output: schedule.extend({ runs: z.array(run).describe('Newest first.') }),
  async run({ db, limitedTo }, input) {
    const found = await scheduleNamed(db, input.schedule, limitedTo);
    return { ...found, runs: await queryScheduleRuns(db, found.id, limitedTo) };
  },
});

export const runSchedule = writeOperation({
  name: 'runSchedule',
  summary: 'Fire a schedule now, beside its times',
  method: 'POST',
  path: '/schedules/{schedule}/run',
  scope: 'repositories',
  input: z.strictObject({ schedule: scheduleField }),
  output: z.object({ schedule: z.string(), trigger: z.string(), isPaused: z.boolean() }),
  async run({ db, limitedTo, operator }, input) {
    const { id } = await scheduleNamed(db, input.schedule, limitedTo);
    return { schedule: id, trigger: await commands.runSchedule(operator, id), isPaused: await isPaused(db) };
  },
});
