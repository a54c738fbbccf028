import ms from 'ms';
import { z } from 'zod';
import { publicApiUrl, readRepository } from './repository.ts';
import type { ForgeSections, GiteaSettings, GitHubSettings } from './settings.ts';
import { duration, host, parsed, port, refuse, section, text, url } from './values.ts';

const wait = duration({ least: 0 });
const span = duration();

const repository = z.preprocess(
  (input, context) =>
    Array.isArray(input) || (typeof input === 'string' && input.includes('*'))
      ? refuse(
          context,
          'cannot be a list or a pattern: one Steward serves one repository. Give it as OWNER/NAME.',
        )
      : input,
  parsed('the repository as OWNER/NAME', readRepository),
);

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
  repository,
  apiUrl: url.optional(),
  ...common,
}).transform(({ repository, apiUrl, ...rest }, context) => {
  // The default would send this host's token to github.com.
  if (repository.host && !apiUrl) {
    const fix = `Set github.apiUrl too, such as https://${repository.host}/api/v3.`;
    return refuse(context, `is not on github.com. ${fix}`, ['repository']);
  }
  return { repository: repository.name, apiUrl: apiUrl ?? publicApiUrl, ...rest, ...intervals(rest) };
});

export const giteaSection: z.ZodType<GiteaSettings> = section({ url, repository, ...common }).transform(
  ({ url, repository, ...rest }, context) => {
    const { username, password, search, hash, hostname } = new URL(url);
    if (username || password || search || hash)
      return refuse(
        context,
        "must be the address of Gitea's first page alone. The token goes in GITEA_TOKEN.",
        ['url'],
      );
    if (repository.host && repository.host !== hostname)
      return refuse(context, 'is on another host than gitea.url. Give it as OWNER/NAME.', ['repository']);
    return { url: url.replace(/\/api\/v1$/, ''), repository: repository.name, ...rest, ...intervals(rest) };
  },
);

/** A file that names no forge is told what GitHub's section lacks. */
export function withAForge(input: unknown): unknown {
  const written = z.record(z.string(), z.unknown()).safeParse(input ?? {}).data;
  if (!written) return input;
  const name = 'gitea' in written && !written.github ? 'gitea' : 'github';
  return { ...written, [name]: written[name] ?? {} };
}

export function oneForge(
  github: GitHubSettings | undefined,
  gitea: GiteaSettings | undefined,
  context: z.RefinementCtx,
): ForgeSections {
  if (github && !gitea) return { github };
  if (gitea && !github) return { gitea };
  refuse(
    context,
    'cannot stand beside github: one Steward serves one forge. Remove one, or run a Steward for each.',
    ['gitea'],
  );
  return z.NEVER;
}
