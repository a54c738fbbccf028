import { Connection, isGrpcServiceError } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { SetupError } from '../domain/setup-error.ts';

/** A server, and the namespace on it that Steward uses. */
export interface TemporalTarget {
  readonly namespace: string;
  readonly options: Pick<NativeConnectionOptions, 'tls' | 'apiKey' | 'metadata'> & {
    readonly address: string;
  };
}

export function embeddedTarget(port: number): TemporalTarget {
  return { namespace: 'default', options: { address: `127.0.0.1:${port}` } };
}

/** The server that Temporal's usual variables name, directly or through a profile. */
export function externalTarget(env: NodeJS.ProcessEnv): TemporalTarget | undefined {
  const set = Object.entries(env).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  try {
    const { namespace, connectionOptions } = loadClientConnectConfig({
      overrideEnvVars: Object.fromEntries(set),
      // The default profile is the operator's own, for other work. Nothing of it is used unless it is asked for.
      disableFile: !env.TEMPORAL_PROFILE && !env.TEMPORAL_CONFIG_FILE,
    });
    const { address } = connectionOptions;
    return address
      ? { namespace: namespace ?? 'default', options: { ...connectionOptions, address } }
      : undefined;
  } catch (error) {
    const fix = 'Correct the TEMPORAL_* variables, or the profile that they name.';
    throw new SetupError(
      'settings',
      `Temporal's client settings cannot be read (${describeConnectFailure(error)}). ${fix}`,
    );
  }
}

export async function openConnection({ options }: TemporalTarget): Promise<Connection> {
  const connection = Connection.lazy({
    ...options,
    connectTimeout: '5s',
    // By default, gRPC waits up to two minutes before it tries a restarted server again.
    channelArgs: { 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 1000 },
  });
  try {
    await connection.ensureConnected();
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

const statuses = {
  invalidArgument: 3,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  unauthenticated: 16,
};

export function hasStatus(error: unknown, ...names: (keyof typeof statuses)[]): boolean {
  return isGrpcServiceError(error) && names.some((name) => statuses[name] === Number(error.code));
}

/** The innermost cause, on one line. */
export function describeConnectFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? describeConnectFailure(error.cause) : error.message.replace(/\s+/g, ' ').trim();
}
