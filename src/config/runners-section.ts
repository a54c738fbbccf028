import ms from 'ms';
import type { z } from 'zod';
import { isLoopback } from '../platforms/loopback.ts';
import { filePath } from './agent-section.ts';
import { duration, port, refuse, section, url } from './values.ts';

export interface RunnersSection {
  readonly port: number;
  readonly host: string;
  readonly patience: number;
  /** The paths of PEM files. Set whenever `host` is not loopback. */
  readonly tls?: { readonly cert: string; readonly key: string };
}

export interface RunnerSection {
  readonly name: string;
  readonly service: string;
  /** The path of the PEM certificate that alone vouches for the service. */
  readonly ca?: string;
}

export function runnersSection(directory: string, host: z.ZodType<string>): z.ZodType<RunnersSection> {
  return section({
    port,
    host,
    patience: duration().default(ms('10m')),
    tls: section({ cert: filePath(directory), key: filePath(directory) }).optional(),
  }).transform((written, context) => {
    if (written.tls || isLoopback(written.host)) return written;
    const fix = 'Set runners.tls.cert and runners.tls.key, or leave it at 127.0.0.1 and forward the port.';
    return refuse(context, `would send tokens and code over the network in the clear. ${fix}`, ['host']);
  });
}

export function runnerSection(directory: string, name: z.ZodType<string>): z.ZodType<RunnerSection> {
  return section({ name, service: url, ca: filePath(directory).optional() }).transform((written, context) => {
    const { protocol, hostname } = new URL(written.service);
    if (protocol === 'https:' || isLoopback(hostname)) return written;
    const fix = 'Use https://, with runners.tls on the service, or forward its port to 127.0.0.1.';
    return refuse(context, `would send the token and code over the network in the clear. ${fix}`, [
      'service',
    ]);
  });
}
