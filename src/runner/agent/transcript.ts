import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { LogEntry } from '../control-api.ts';
import { excerpt } from '../excerpt.ts';
import { hasEnded } from './progress.ts';

const limits: Record<LogEntry['kind'], number> = {
  prompt: 100_000,
  said: 20_000,
  ran: 2000,
  output: 4000,
  host: 4000,
};

/** The most that is gathered from chunks. */
const GATHERED = 200_000;

const terminalOutput = z.object({ terminal_output_delta: z.object({ data: z.string() }) });
const fields = z.record(z.string(), z.unknown());

interface LoggedToolCall {
  title: string;
  input: Record<string, unknown>;
  output: string;
  logged: boolean;
}

/** Turns an agent's stream of updates into entries that a person can read. */
export class Transcript {
  readonly #append: (entry: LogEntry) => Promise<void>;
  readonly #redact: (text: string) => string;
  readonly #calls = new Map<string, LoggedToolCall>();
  #saying = '';
  #written: Promise<void> = Promise.resolve();

  constructor(append: (entry: LogEntry) => Promise<void>, redact: (text: string) => string) {
    this.#append = append;
    this.#redact = redact;
  }

  note(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      // A secret may span chunks, so only whole messages are redacted.
      if (this.#saying.length < GATHERED) this.#saying += update.content.text;
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.#noteCall(update);
    }
  }

  add(kind: LogEntry['kind'], text: string): void {
    this.#endMessage();
    this.#write(kind, text);
  }

  async flush(): Promise<void> {
    this.#endMessage();
    await this.#written;
  }

  /** A call's title, input and output may each come in any of its updates. */
  #noteCall(update: ToolCallUpdate): void {
    const call = this.#calls.get(update.toolCallId) ?? { title: '', input: {}, output: '', logged: false };
    this.#calls.set(update.toolCallId, call);
    call.title = update.title ?? call.title;
    call.input = fields.safeParse(update.rawInput).data ?? call.input;
    call.output = toolOutput(update) || call.output;
    const printed = terminalOutput.safeParse(update._meta).data?.terminal_output_delta.data;
    if (printed) call.output = (call.output + printed).slice(-GATHERED);

    const ended = hasEnded(update.status);
    if (!call.logged && call.title && (ended || update.status === 'in_progress' || 'command' in call.input)) {
      call.logged = true;
      this.add('ran', describeCall(call));
    }
    if (!ended) return;
    this.add('output', update.status === 'failed' ? `Failed: ${call.output}` : call.output);
    this.#calls.delete(update.toolCallId);
  }

  #endMessage(): void {
    this.#write('said', this.#saying);
    this.#saying = '';
  }

  #write(kind: LogEntry['kind'], whole: string): void {
    const text = excerpt(this.#redact(whole).trim(), limits[kind]);
    if (text === '') return;
    // A log that cannot be written must not cost the work.
    this.#written = this.#written.then(() => this.#append({ kind, text })).catch(() => undefined);
  }
}

function describeCall({ title, input }: LoggedToolCall): string {
  if (typeof input.command === 'string' && !title.includes('job_start')) return input.command;
  return Object.keys(input).length > 0 ? `${title} ${JSON.stringify(input)}` : title;
}

function toolOutput({ content, rawOutput }: ToolCallUpdate): string {
  const parts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Edited ${part.path}`];
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [];
  });
  if (parts.length > 0 || !rawOutput) return parts.join('\n');
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
}
