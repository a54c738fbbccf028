import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { warn } from './terminal.ts';

const record = z.looseObject({ time: z.string(), level: z.string(), msg: z.string().default('') });

/** On stderr: a line to read in a terminal, and JSON elsewhere. */
export function openLog(): Logger {
  const options = {
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, process.stderr.isTTY ? { write: (line) => warn(readable(line)) } : process.stderr);
}

export function readable(line: string): string {
  const { time, level, msg, ...details } = record.parse(JSON.parse(line));
  const pairs = Object.entries(details).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const clock = new Date(time).toLocaleTimeString('sv-SE');
  return [clock, level.padEnd(5), msg.replaceAll('\n', '\n  '), ...pairs].join(' ');
}
