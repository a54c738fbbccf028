import { calcPrice } from '@pydantic/genai-prices';
import type { Price, Tokens } from '../domain/usage.ts';
import type { ModelEndpoint } from './endpoint.ts';
import { providers } from './providers.ts';

/** All that a request's price depends on, beside its model and its time. */
export interface BilledUsage extends Tokens {
  /** The part of `cacheWrite` that is kept for an hour, at a higher rate. */
  readonly cacheWriteHour?: number;
  readonly serviceTier?: string;
}

type Tariff = Pick<ModelEndpoint, 'provider' | 'model' | 'price'>;

export function hasPrice(tariff: Tariff): boolean {
  // Whichever model Claude picks for itself is one of Anthropic's, and the table has those.
  if (tariff.model === undefined && tariff.provider === 'anthropic') return true;
  return priceUsage(tariff, { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }, new Date()) !== undefined;
}

/** US dollars, or nothing where the price is unknown. The table is the one that the library ships. */
export function priceUsage(
  { provider, model, price }: Tariff,
  usage: BilledUsage,
  at: Date,
): number | undefined {
  if (price) return costAt(price, usage);
  // The library would match a made-up provider's name loosely, to one whose prices do not apply.
  if (model === undefined || !providers.has(provider)) return undefined;
  const { input, output, cacheRead, cacheWrite, cacheWriteHour = 0, serviceTier } = usage;
  const found = calcPrice(
    {
      input_tokens: input + cacheRead + cacheWrite,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      cache_write_1h_tokens: Math.min(cacheWriteHour, cacheWrite),
      output_tokens: output,
    },
    model,
    { providerId: provider, timestamp: at, priceContext: serviceTier ? { service_tier: serviceTier } : {} },
  );
  // The table lists some models without rates, and only some of those are free.
  const hasRates = found && (Object.keys(found.model_price).length > 0 || model.endsWith(':free'));
  return hasRates ? found.total_price : undefined;
}

function costAt({ input, output, cacheRead = input, cacheWrite = input }: Price, tokens: Tokens): number {
  const cached = tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite;
  return (tokens.input * input + tokens.output * output + cached) / 1e6;
}
