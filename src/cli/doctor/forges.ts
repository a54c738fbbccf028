import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../../config/index.ts';
import { settingsForRepository } from '../../config/overrides.ts';
import { soleRepository } from '../../config/repository.ts';
import type { Secrets } from '../../config/secrets.ts';
import { statePaths } from '../../config/state-paths.ts';
import { type ForgeName, overrideFor } from '../../domain/repository.ts';
import { openDatabase } from '../../ledger/database.ts';
import { recordedRepositories, type RecordedRepository } from '../../ledger/repositories.ts';
import type { ForgeAccount } from '../../platforms/forge-account.ts';
import { policyIn } from '../../policy/file-policy.ts';
import { firstListing } from '../../service/first-listing.ts';
import { connectAccount } from '../../service/forge.ts';
import { type DoctorFinding, failure, ok } from './finding.ts';
import { checkLabels } from './labels.ts';
import { checkPatterns } from './patterns.ts';
import { checkRepositoryFile } from './repository-file.ts';
import { ownAccountWarning } from './warnings.ts';
import { checkWorkspace } from './workspace.ts';

const unverified =
  'An App cannot have a signing key, so GitHub shows its commits as unverified. Set `signing: { format: github }`.';

/** Each takes several paced requests. */
const mostTried = 5;

export async function* checkForge(
  name: ForgeName,
  settings: Settings,
  secrets: Secrets,
): AsyncGenerator<DoctorFinding, void> {
  try {
    const account = await connectAccount(name, settings, secrets);
    const { served, problems, overrides, schedules, listing } = await firstListing(
      account,
      await recorded(settings),
      settings,
    );
    if (served.length > 0)
      yield ok(name, `Signed in as ${account.account.login}, who has access to ${inWords(served)}.`);
    for (const message of problems) yield { name, state: 'failed', message };
    for (const message of listing.notes) yield { name, state: 'warning', message };
    for (const { message, isUnknown } of overrides)
      yield { name: 'overrides', state: isUnknown ? 'failed' : 'warning', message };
    for (const { message } of schedules) yield { name: 'schedules', state: 'failed', message };
    const warning = ownAccountWarning(account, settings.policy);
    if (warning) yield { name: 'account', state: 'warning', message: warning };
    if (account.account.kind === 'bot' && settings.signing && 'key' in settings.signing)
      yield { name: 'signing', state: 'warning', message: unverified };

    const tried = mostTelling(served, settings).slice(0, mostTried);
    for (const repository of tried) {
      for await (const finding of checkRepository(account, repository, settings, secrets))
        yield soleRepository(settings)
          ? finding
          : { ...finding, message: `${repository.name}: ${finding.message}` };
    }
    if (served.length > tried.length)
      yield {
        name: 'permissions',
        state: 'skipped',
        message: `The other ${served.length - tried.length} repositories were only listed.`,
      };
  } catch (error) {
    yield failure(name, error);
  }
}

async function* checkRepository(
  account: ForgeAccount,
  repository: RecordedRepository,
  settings: Settings,
  secrets: Secrets,
): AsyncGenerator<DoctorFinding, void> {
  if (!repository.entry) return;
  const { forge, merger } = account.open(repository.entry, repository.key);
  const { allow, limits, labels } = policyIn(settings.policy, repository);
  try {
    for (const message of await forge.setupWarnings())
      yield { name: 'repository', state: 'warning', message };
    const missing = await forge.missingPermissions(allow);
    if (merger !== forge) missing.push(...(await merger.missingPermissions([])));
    yield missing.length > 0
      ? { name: 'permissions', state: 'failed', message: missing.join('\n') }
      : ok('permissions', 'None is missing. Steward can push, reply and open pull requests.');
  } catch (error) {
    yield failure(account.name, error);
    return;
  }
  yield* checkLabels(forge, labels);
  // A path that many repositories share need not be in each.
  const isOwn = !isDeepStrictEqual(limits.protectedPaths, settings.policy.limits.protectedPaths);
  if (isOwn || soleRepository(settings)) yield* checkPatterns(forge, limits);
  const { workspace, conventions = {} } = settingsForRepository(settings, repository);
  const effective = yield* checkRepositoryFile(forge, { workspace, conventions, limits });
  if (effective)
    yield* await checkWorkspace(forge, { ...effective, isPrivate: repository.isPrivate }, settings, secrets);
}

/** Permissions go by owner, so one of each comes first, and then those with settings of their own. */
function mostTelling(served: readonly RecordedRepository[], settings: Settings): RecordedRepository[] {
  const hasOwn = (each: RecordedRepository): number =>
    Number(overrideFor(settings.repositories, each) !== undefined);
  const ownFirst = served.toSorted((a, b) => hasOwn(b) - hasOwn(a));
  const oneEach = new Map(ownFirst.toReversed().map((each) => [each.name.split('/')[0], each]));
  return [...new Set([...oneEach.values(), ...ownFirst])];
}

function inWords(served: readonly RecordedRepository[]): string {
  const names = served
    .slice(0, 10)
    .map(({ name }) => name)
    .join(', ');
  return served.length > 10 ? `${served.length} repositories: ${names} and more` : names;
}

/** A ledger that cannot be opened is the state's finding, or waits for a start to upgrade it. */
async function recorded({ stateDir }: Settings): Promise<RecordedRepository[]> {
  const db = await openDatabase(statePaths(stateDir).ledger).catch(() => undefined);
  return db ? recordedRepositories(db).finally(() => db.destroy()) : [];
}
