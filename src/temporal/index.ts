import { Client, type Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { SetupError } from '../domain/setup-error.ts';
import { type EmbeddedOptions, runEmbedded } from './embedded.ts';
import { basicAttributes, ensureSearchAttributes, searchAttributes } from './search-attributes.ts';
import {
  describeConnectFailure,
  embeddedTarget,
  externalTarget,
  hasStatus,
  openConnection,
  type TemporalTarget,
} from './target.ts';

export interface Temporal {
  readonly client: Client;
  /** For workers, which must have shut down before `close`. */
  readonly connection: NativeConnection;
  readonly namespace: string;
  readonly address: string;
  /** Known only for the embedded server. */
  readonly uiUrl?: string;
  close(): Promise<void>;
}

const openToAll =
  'bubblewrap cannot run here, so every account on this machine can reach the embedded Temporal server. ' +
  'Install bubblewrap, or set TEMPORAL_ADDRESS to a server with a login.';

/** Connects to the server that the environment names, or else starts the embedded one. */
export async function connectTemporal(
  options: EmbeddedOptions & { readonly servesSeveral?: boolean },
): Promise<Temporal> {
  const external = externalTarget(options.env);
  const target = external ?? embeddedTarget(options.port);
  const { namespace } = target;
  const embedded = external ? undefined : await runEmbedded(options);
  if (embedded?.isPrivate === false) options.log(openToAll);

  let forClient: Connection | undefined;
  let forWorkers: NativeConnection | undefined;
  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    try {
      await Promise.all([forClient?.close(), forWorkers?.close()]);
    } finally {
      await embedded?.stop();
    }
  }

  try {
    forClient = await openConnection(target);
    if (external)
      await setUpExternal(forClient, namespace, options.servesSeveral ? searchAttributes : basicAttributes);
    forWorkers = await NativeConnection.connect(target.options);
  } catch (error) {
    await close();
    throw explain(error, target, external !== undefined);
  }
  return {
    client: new Client({ connection: forClient, namespace }),
    connection: forWorkers,
    namespace,
    address: target.options.address,
    uiUrl: embedded && `http://127.0.0.1:${options.uiPort}`,
    close: () => (closing ??= close()),
  };
}

async function setUpExternal(
  connection: Connection,
  namespace: string,
  attributes: readonly string[],
): Promise<void> {
  await connection.withDeadline(Date.now() + 120_000, async () => {
    await connection.workflowService.describeNamespace({ namespace });
    await ensureSearchAttributes(connection, namespace, attributes);
  });
}

function explain(
  error: unknown,
  { namespace, options: { address } }: TemporalTarget,
  external: boolean,
): SetupError {
  if (error instanceof SetupError) return error;
  const server = `Temporal server at ${address}`;
  if (hasStatus(error, 'notFound')) {
    const fix = `Correct TEMPORAL_NAMESPACE, or run: temporal operator namespace create --namespace ${namespace}`;
    return new SetupError('settings', `The ${server} has no namespace ${namespace}. ${fix}`);
  }
  if (hasStatus(error, 'permissionDenied', 'unauthenticated')) {
    const fix = 'Check TEMPORAL_NAMESPACE, and TEMPORAL_API_KEY or the client certificate.';
    return new SetupError(
      'settings',
      `The ${server} refused Steward (${describeConnectFailure(error)}). ${fix}`,
    );
  }
  const fix = external
    ? 'Start it, correct TEMPORAL_ADDRESS or the profile, or unset them to use the embedded server.'
    : 'See temporal.log in the state directory.';
  return new SetupError('machine', `Cannot reach the ${server} (${describeConnectFailure(error)}). ${fix}`);
}
