import type { Person } from '../../domain/person.ts';
import { isPattern } from '../../domain/repository.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { ownerOf, type RepositoryFinder } from '../shared/account/listing.ts';
import { ForgeError } from '../shared/forge-error.ts';
import { GitHubApi } from './api.ts';
import { foundOnGitHub, repositoriesIn, repositoryNamed } from './found.ts';
import type { GitHubIdentity } from './identity.ts';
import { type Installation, Installations } from './installations.ts';
import type { AppCredential, GitHubAccountOptions } from './options.ts';
import { personSchema } from './payloads.ts';
import { GitHubServer } from './transport.ts';

export async function appIdentity(
  options: GitHubAccountOptions,
  app: AppCredential,
): Promise<GitHubIdentity> {
  const server = new GitHubServer(options);
  const installations = new Installations(server, options, app);
  const { installation: first, account } = await signIn(installations, options.repositories);
  const { id, app_slug: slug } = first;
  const holder = { name: `the App ${slug}`, account };
  return {
    ...holder,
    server,
    handles: [slug, account.login],
    accessThrough: (installation = id) => installations.accessThrough(installation),
    finder: (signal) => appFinder(installations, holder, signal),
  };
}

/** Only an installation's token can ask who the App's bot is. The first that answers will do. */
async function signIn(
  installations: Installations,
  selectors: readonly string[],
): Promise<{ installation: Installation; account: Person }> {
  const ofOwner = installations.byOwner();
  const refusals: string[] = [];
  const failures = new Map<number, ForgeError>();
  for (const selector of selectors) {
    const found = await (isPattern(selector) ? ofOwner(ownerOf(selector)) : installations.on(selector));
    if (typeof found === 'string') refusals.push(found);
    if (typeof found === 'string' || failures.has(found.id)) continue;
    const api = new GitHubApi(installations.accessThrough(found.id).transport);
    try {
      const account = await api.get(personSchema, `/users/${encodeURIComponent(`${found.app_slug}[bot]`)}`);
      return { installation: found, account };
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      failures.set(found.id, error);
    }
  }
  throw [...failures.values()][0] ?? new SetupError('settings', [...new Set(refusals)].join('\n'));
}

/** Anyone can install a public App, so only the installations of the settings' owners are looked into. */
function appFinder(
  installations: Installations,
  holder: Pick<GitHubIdentity, 'name' | 'account'>,
  signal?: AbortSignal,
): RepositoryFinder {
  const ofOwner = installations.byOwner(signal);
  const apiOf = ({ id }: Installation): GitHubApi => new GitHubApi(installations.accessThrough(id).transport);
  return {
    async named(name) {
      // An installation's token reads any public repository, so that alone would prove nothing.
      const installation = await installations.on(name, signal);
      if (typeof installation === 'string') return installation;
      const found = await repositoryNamed(apiOf(installation), name, holder, signal);
      return typeof found === 'string' ? found : foundOnGitHub(found, holder, installation.id);
    },
    async ofOwner(owner) {
      const installation = await ofOwner(owner);
      if (typeof installation === 'string') return { found: [], fix: installation };
      const items = await apiOf(installation).list('/installation/repositories', { signal }, 'repositories');
      const some = `${owner} has given ${holder.name} only selected repositories. Choose more at ${installation.html_url}`;
      return {
        found: repositoriesIn(items).map((each) => foundOnGitHub(each, holder, installation.id)),
        fix: `Only those of ${owner} that ${holder.name} is installed on count.`,
        hidden: installation.repository_selection === 'selected' ? some : undefined,
      };
    },
  };
}
