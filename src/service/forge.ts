import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import type { GitHubSettings } from '../config/settings.ts';
import { SetupError } from '../domain/setup-error.ts';
import { connectGiteaAccount } from '../platforms/gitea/index.ts';
import { connectGitHub } from '../platforms/github/index.ts';
import { openOnly } from '../platforms/shared/account/only.ts';
import type { ConnectedForge } from '../platforms/shared/forge-source.ts';

export interface OpenForge {
  readonly forge: ConnectedForge;
  /** Merges with GITHUB_MERGE_TOKEN where that is set. */
  readonly merger: ConnectedForge;
}

export async function openForge(settings: Settings, secrets: Secrets): Promise<OpenForge> {
  if (settings.github) return openGitHub(settings.github, settings.signing, secrets);
  const { credential, webhookSecret: secret } = secrets;
  const { webhook, ...common } = settings.gitea;
  const account = await connectGiteaAccount({
    ...common,
    repositories: [common.repository],
    token: 'token' in credential ? credential.token : '',
    ...(webhook && secret && { webhook: { ...webhook, secret } }),
  });
  const forge = await openOnly(account);
  return { forge, merger: forge };
}

async function openGitHub(
  { webhook, ...common }: GitHubSettings,
  signing: Settings['signing'],
  secrets: Secrets,
): Promise<OpenForge> {
  const { credential, webhookSecret: secret, mergeToken } = secrets;
  const github = await connectGitHub({
    ...common,
    ...('app' in credential ? { app: { ...credential.app, onToken: secrets.remember } } : credential),
    ...(webhook && secret && { webhook: { ...webhook, secret } }),
  });
  if (signing && !('key' in signing) && !github.signCommit) {
    throw new SetupError(
      'settings',
      'GitHub signs commits only for an App. With a token, set signing.format to ssh or openpgp, and give signing.key.',
    );
  }
  if (!mergeToken) return { forge: github, merger: github };
  return {
    forge: github,
    merger: await connectGitHub({
      ...common,
      token: mergeToken,
      variable: 'GITHUB_MERGE_TOKEN',
      onlyMerges: true,
    }),
  };
}
