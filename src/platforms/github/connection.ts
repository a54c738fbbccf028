import { SetupError } from '../../domain/setup-error.ts';
import type { ForgeConnection } from '../shared/connection.ts';
import { answered, ForgeError } from '../shared/forge-error.ts';
import { HintRepeater } from '../shared/webhook/hints.ts';
import { isRateLimit } from '../source-error.ts';
import { Checks } from './checks.ts';
import { Client } from './client.ts';
import { SignOnNeeded, understood } from './github-error.ts';
import { appIdentity, type GitHubIdentity, tokenIdentity } from './identity.ts';
import type { GitHubOptions } from './options.ts';
import { type Repository, repositorySchema } from './payloads.ts';
import { fineGrainedAdvice } from './permissions.ts';
import { githubReader } from './reader.ts';
import { githubReferences } from './references.ts';

/** What every part of the source works with. */
export interface Connection extends GitHubIdentity, ForgeConnection {
  readonly options: GitHubOptions;
  readonly client: Client;
  readonly checks: Checks;
}

export async function connect(options: GitHubOptions): Promise<Connection> {
  try {
    const identity = await ('app' in options ? appIdentity(options, options.app) : tokenIdentity(options));
    const repository = await usableRepository(identity, options);
    const client = new Client(identity.transport, repository, options.writeInterval);
    return {
      ...identity,
      title: 'GitHub',
      options,
      references: githubReferences,
      client,
      reader: githubReader(client, options.settleTime),
      checks: new Checks(client),
      repeater: new HintRepeater(),
    };
  } catch (error) {
    throw error instanceof ForgeError ? apiProblem(error, options) : error;
  }
}

async function usableRepository(identity: GitHubIdentity, options: GitHubOptions): Promise<Repository> {
  const name = options.repository;
  const { login, kind } = identity.account;
  const { data } = await identity.transport
    .request({ method: 'GET', path: `/repos/${name}`, followRedirects: true })
    .catch((error: unknown) => {
      if (answered(error, 403)) {
        throw new SetupError('settings', `${identity.name} is refused access to ${name}. ${error.message}`);
      }
      if (!answered(error, 404)) throw error;
      const isFineGrained = 'token' in options && options.token.startsWith('github_pat_');
      throw new SetupError(
        'settings',
        `The repository ${name} was not found, or ${login} cannot see it (404). ` +
          `Check github.repository, and that ${identity.name} has access to it.` +
          (isFineGrained ? ` ${fineGrainedAdvice}` : ''),
      );
    });
  const repository = understood(repositorySchema, data, 'repository');
  if (repository.archived) {
    throw new SetupError('settings', `${name} is archived. Unarchive it, or change github.repository.`);
  }
  // An App is no collaborator, so the repository lists no rights for it.
  if (kind !== 'bot' && repository.permissions?.push === false) {
    throw new SetupError(
      'settings',
      `${login} cannot push to ${name}. Give that account write access, ` +
        `and ${identity.name} write permission for contents, issues and pull requests.`,
    );
  }
  return repository;
}

function apiProblem(error: ForgeError, options: GitHubOptions): SetupError {
  const { apiUrl, repository } = options;
  if (error instanceof SignOnNeeded) {
    const variable = ('variable' in options && options.variable) || 'GITHUB_TOKEN';
    return new SetupError('settings', `${variable} cannot reach ${repository}. ${error.message}`);
  }
  const reason = error.message.replace(/\s+/g, ' ').replace(/\.$/, '').slice(0, 400);
  if (isRateLimit(error)) {
    return new SetupError('machine', `${reason}. Start Steward again after that.`);
  }
  return new SetupError(
    'machine',
    `Cannot use GitHub's API at ${apiUrl}: ${reason}. Check github.apiUrl, the network and any HTTPS_PROXY.`,
  );
}
