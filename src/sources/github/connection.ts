import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { Checks } from './checks.ts';
import { Client } from './client.ts';
import { answered, GitHubError, understood } from './github-error.ts';
import type { GitHubOptions } from './options.ts';
import { personSchema, repositorySchema } from './payloads.ts';
import { Transport } from './transport.ts';

/** What every part of the source works with. */
export interface Connection {
  readonly options: GitHubOptions;
  readonly client: Client;
  readonly checks: Checks;
  readonly account: Person;
  readonly handles: readonly string[];
  readonly token: () => Promise<string>;
}

export async function connect(options: GitHubOptions): Promise<Connection> {
  if (!/^[!-~]+$/.test(options.token)) {
    throw new SetupError(
      'settings',
      'GITHUB_TOKEN is empty or has spaces or odd characters. Copy the token again.',
    );
  }
  const token = (): Promise<string> => Promise.resolve(options.token);
  const transport = new Transport({ ...options, token });
  const read = async (path: string): Promise<unknown> =>
    (await transport.request({ method: 'GET', path, followRedirects: true })).data;

  const account = await read('/user')
    .then((data) => understood(personSchema, data, 'account'))
    .catch((error: unknown) => Promise.reject(accountProblem(error, options)));
  const repository = await read(`/repos/${options.repository}`)
    .then((data) => understood(repositorySchema, data, 'repository'))
    .catch((error: unknown) => Promise.reject(repositoryProblem(error, options, account)));

  if (repository.archived) {
    throw new SetupError(
      'settings',
      `${options.repository} is archived. Unarchive it, or change github.repository.`,
    );
  }
  if (repository.permissions?.push === false) {
    throw new SetupError(
      'settings',
      `${account.login} cannot push to ${options.repository}. Give that account write access, ` +
        'and GITHUB_TOKEN write permission for contents, issues and pull requests.',
    );
  }
  const client = new Client(transport, repository, options.writeInterval);
  return { options, client, checks: new Checks(client), account, handles: [account.login], token };
}

function accountProblem(error: unknown, options: GitHubOptions): SetupError {
  if (!answered(error, 401, 403)) return apiProblem(error, options);
  return new SetupError(
    'settings',
    `GitHub rejected GITHUB_TOKEN (${error.status}). Set it to a personal access token of Steward's account ` +
      'that has not expired.',
  );
}

function repositoryProblem(error: unknown, options: GitHubOptions, account: Person): SetupError {
  if (!answered(error, 403, 404)) return apiProblem(error, options);
  return new SetupError(
    'settings',
    `The repository ${options.repository} was not found, or ${account.login} cannot see it (${error.status}). ` +
      'Check github.repository, and that GITHUB_TOKEN has access to it.',
  );
}

function apiProblem(error: unknown, { apiUrl }: GitHubOptions): SetupError {
  const reason = (error instanceof Error ? error.message : String(error)).replace(/\s+/g, ' ').slice(0, 200);
  if (error instanceof GitHubError && error.fault.kind === 'rateLimited') {
    return new SetupError('machine', `${reason}. Start Steward again after that.`);
  }
  return new SetupError(
    'machine',
    `Cannot reach GitHub's API at ${apiUrl}: ${reason}. Check github.apiUrl and the network.`,
  );
}
