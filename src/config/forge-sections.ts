import ms from 'ms';
import { z } from 'zod';
import type { ForgeName } from '../domain/repository.ts';
import { publicApiUrl, readRepository, type RepositoryAddress, repositoryFix } from './repository.ts';
import type { GiteaSettings, GitHubSettings } from './settings.ts';
import { duration, host, list, port, quoted, refuse, section, text, url } from './values.ts';

const wait = duration({ least: 0 });
const span = duration();

function repositoriesOn(forge: ForgeName): z.ZodType<RepositoryAddress[]> {
  const expected = 'the repository as OWNER/NAME';
  const address = text(expected).transform((written, context) => {
    const read = readRepository(written);
    if (!read) return refuse(context, `cannot be ${quoted(written)}. ${repositoryFix(written)}`);
    return (read.forge ?? forge) === forge
      ? read
      : refuse(context, `holds ${quoted(written)}. Move it to ${read.forge ?? ''}.repository.`);
  });
  return list(address, `Give ${expected}.`).refine((all) => all.length > 0, `is empty. Give ${expected}.`);
}

const addressNames = (addresses: readonly RepositoryAddress[]): string[] => [
  ...new Set(addresses.map(({ name }) => name)),
];

const common = {
  label: text("a label's name").toLowerCase().default('steward'),
  pollInterval: span.optional(),
  writeInterval: wait.default(ms('1s')),
  settleTime: wait.default(ms('30s')),
  requestTimeout: span.default(ms('15s')),
  ciSettle: wait.optional(),
  webhook: section({ port, host }).optional(),
};

function intervals(written: { pollInterval?: number; ciSettle?: number; webhook?: object }): {
  pollInterval: number;
  ciSettle: number;
} {
  const pollInterval = written.pollInterval ?? ms(written.webhook ? '5m' : '10s');
  return { pollInterval, ciSettle: written.ciSettle ?? Math.min(ms('10s'), pollInterval) };
}

export const githubSection: z.ZodType<GitHubSettings> = section({
  repository: repositoriesOn('github'),
  apiUrl: url.optional(),
  ...common,
}).transform(({ repository, apiUrl, ...rest }, context) => {
  // The default would send this host's token to github.com.
  const elsewhere = repository.find(({ host }) => host)?.host;
  if (elsewhere && !apiUrl) {
    const fix = `Set github.apiUrl too, such as https://${elsewhere}/api/v3.`;
    return refuse(context, `is not on github.com. ${fix}`, ['repository']);
  }
  return {
    repositories: addressNames(repository),
    apiUrl: apiUrl ?? publicApiUrl,
    ...rest,
    ...intervals(rest),
  };
});

export const giteaSection: z.ZodType<GiteaSettings> = section({
  url,
  repository: repositoriesOn('gitea'),
  ...common,
}).transform(({ url, repository, ...rest }, context) => {
  const { username, password, search, hash, hostname } = new URL(url);
  if (username || password || search || hash)
    return refuse(
      context,
      "must be the address of Gitea's first page alone. The token goes in GITEA_TOKEN.",
      ['url'],
    );
  if (repository.some(({ host }) => host && host !== hostname))
    return refuse(context, 'is on another host than gitea.url. Give it as OWNER/NAME.', ['repository']);
  return {
    url: url.replace(/\/api\/v1$/, ''),
    repositories: addressNames(repository),
    ...rest,
    ...intervals(rest),
  };
});

/** A file that names no forge is told what GitHub's section lacks. */
export function withAForge(input: unknown): unknown {
  const written = z.record(z.string(), z.unknown()).safeParse(input ?? {}).data;
  if (!written) return input;
  const name = 'gitea' in written && !written.github ? 'gitea' : 'github';
  return { ...written, [name]: written[name] ?? {} };
}
