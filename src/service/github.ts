import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import { SetupError } from '../domain/setup-error.ts';
import { connectGitHub } from '../platforms/github/index.ts';
import type { ConnectedForge } from '../platforms/shared/forge-source.ts';

export interface OpenGitHub {
  readonly github: ConnectedForge;
  /** Merges with GITHUB_MERGE_TOKEN where that is set. */
  readonly merger: ConnectedForge;
}

export async function openGitHub(settings: Settings, secrets: Secrets): Promise<OpenGitHub> {
  const { webhook, ...common } = settings.github;
  const { github: credential, webhookSecret: secret, mergeToken } = secrets;
  const github = await connectGitHub({
    ...common,
    ...('app' in credential ? { app: { ...credential.app, onToken: secrets.remember } } : credential),
    ...(webhook && secret && { webhook: { ...webhook, secret } }),
  });
  if (settings.signing && !('key' in settings.signing) && !github.signCommit) {
    throw new SetupError(
      'settings',
      'GitHub signs commits only for an App. With a token, set signing.format to ssh or openpgp, and give signing.key.',
    );
  }
  if (!mergeToken) return { github, merger: github };
  return {
    github,
    merger: await connectGitHub({
      ...common,
      token: mergeToken,
      variable: 'GITHUB_MERGE_TOKEN',
      onlyMerges: true,
    }),
  };
}
