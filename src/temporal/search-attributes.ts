import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import { SetupError } from '../domain/setup-error.ts';
import { describeConnectFailure, hasStatus } from './target.ts';

/** A Steward of one repository sets no other, and so asks no administrator for it. */
export const basicAttributes = ['StewardStage', 'StewardOutcome', 'StewardRequester', 'StewardThread'];
export const searchAttributes = [...basicAttributes, 'StewardRepository'];

/** Temporal's IndexedValueType for Keyword. */
const keyword = 2;

/** A production server can take a minute to spread a new attribute to its caches. */
const timeoutMs = 90_000;

/** Adds the attributes that the namespace lacks, and returns once they can be used. */
export async function ensureSearchAttributes(
  connection: Connection,
  namespace: string,
  names: readonly string[] = searchAttributes,
): Promise<void> {
  // Asking by a query first serves accounts that may use the attributes but not list them.
  if (await areUsable(connection, namespace, names)) return;
  await addMissing(connection, namespace, names).catch((error: unknown) => {
    if (!hasStatus(error, 'alreadyExists'))
      throw refusal(connection, namespace, names, describeConnectFailure(error));
  });
  const deadline = Date.now() + timeoutMs;
  while (!(await areUsable(connection, namespace, names))) {
    if (Date.now() > deadline)
      throw refusal(connection, namespace, names, 'they were added, but did not become usable');
    await sleep(50);
  }
}

async function addMissing(
  { operatorService }: Connection,
  namespace: string,
  names: readonly string[],
): Promise<void> {
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
  const mistyped = names.find((name) => Number(customAttributes[name] ?? keyword) !== keyword);
  if (mistyped) throw new Error(`${mistyped} exists with another type`);
  const missing = names.filter((name) => !(name in customAttributes));
  if (missing.length === 0) return;
  await operatorService.addSearchAttributes({
    namespace,
    searchAttributes: Object.fromEntries(missing.map((name) => [name, keyword])),
  });
}

async function areUsable(
  { workflowService }: Connection,
  namespace: string,
  names: readonly string[],
): Promise<boolean> {
  const query = names.map((name) => `${name} = 'none'`).join(' AND ');
  try {
    await workflowService.countWorkflowExecutions({ namespace, query });
    return true;
  } catch (error) {
    if (hasStatus(error, 'invalidArgument', 'notFound')) return false;
    throw error;
  }
}

function refusal(
  { options }: Connection,
  namespace: string,
  names: readonly string[],
  cause: string,
): SetupError {
  const each = (flags: (name: string) => string): string => names.map(flags).join(' ');
  const onCloud = `tcld namespace search-attributes add --namespace ${namespace} ${each((name) => `--search-attribute ${name}=Keyword`)}`;
  const selfHosted = `temporal operator search-attribute create --namespace ${namespace} ${each((name) => `--name ${name} --type Keyword`)}`;
  // A private link to Cloud has an address of the customer's choice, but its namespaces are always NAME.ACCOUNT.
  const fix = /\.(tmprl\.cloud|temporal\.io)(:\d+)?$/i.test(options.address)
    ? `Add them as Keywords in Temporal Cloud's UI, or run: ${onCloud}`
    : `Have its administrator run: ${selfHosted}${namespace.includes('.') ? ` (on Temporal Cloud: ${onCloud})` : ''}`;
  return new SetupError(
    'machine',
    `Cannot add Steward's search attributes to the Temporal namespace ${namespace} (${cause}). ${fix}`,
  );
}
