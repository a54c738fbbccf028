// The gateway in a process of its own, metering one ticket in a real ledger as the service does.
import { sql } from 'kysely';
import { admitRequest, recordTicketRequest } from '../src/app/scheduling/spending.ts';
import { modelEndpoint, openGateway } from '../src/gateway/index.ts';
import type { ModelRequest } from '../src/domain/usage.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';

const [baseUrl] = process.argv.slice(2);
const filled = await FilledLedger.open();
const { ledger } = filled;
const { id } = await filled.ticket(1);
await sql`pragma synchronous = full`.execute(filled.db);

const stated = new Set<string>();
const gateway = await openGateway({ warn: console.error });
const env = { DEEPSEEK_API_KEY: 'sk-the-benchmarks-own-key' };
const grant = gateway.grant(
  modelEndpoint({ use: 'opencode', model: 'deepseek/deepseek-flash', baseUrl, env }),
  {
    admit: () => admitRequest(ledger, id),
    async record(request: ModelRequest) {
      const cap = await ledger.transact((tx) => recordTicketRequest(tx, id, request));
      if (!request.estimated) stated.add(request.id);
      return cap;
    },
    fault: console.error,
  },
);

export interface HostState {
  /** Bytes on the heap and in buffers, after a collection. */
  readonly held: number;
  readonly resident: number;
  /** Requests that are in the ledger with the provider's own usage. */
  readonly recorded: number;
}

process.on('message', () => {
  gc?.();
  const { heapUsed, external, rss } = process.memoryUsage();
  process.send?.({ held: heapUsed + external, resident: rss, recorded: stated.size });
});
process.on('disconnect', () => void gateway.close().then(() => filled.close()));
process.send?.({ baseUrl: grant.baseUrl, token: grant.token });
