import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import type { ForgeName } from '../domain/repository.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { ForgeAccount } from '../platforms/forge-account.ts';
import { connectGiteaAccount } from '../platforms/gitea/index.ts';
import { connectGitHubAccount } from '../platforms/github/index.ts';

/** Signs in to one of the settings' forges. A `SetupError` names the fix if that fails. */
export async function connectAccount(
  forge: ForgeName,
  { github, gitea, signing }: Settings,
  secrets: Secrets,
): Promise<ForgeAccount> {
  if (forge === 'gitea' && gitea && secrets.gitea) {
    const { token, webhookSecret: secret } = secrets.gitea;
    const webhook = gitea.webhook && secret ? { ...gitea.webhook, secret } : undefined;
    return connectGiteaAccount({ ...gitea, token, webhook });
  }
  if (forge !== 'github' || !github || !secrets.github)
    throw new Error(`The settings have no ${forge} section.`);
  const { credential, webhookSecret: secret, mergeToken } = secrets.github;
  if (signing?.format === 'github' && 'token' in credential) {
    throw new SetupError(
      'settings',
      'GitHub signs commits only for an App. With a token, set signing.format to ssh or openpgp, and give signing.key.',
    );
  }
  return connectGitHubAccount({
    ...github,
    ...('app' in credential ? { app: { ...credential.app, onToken: secrets.remember } } : credential),
    mergeToken,
    webhook: github.webhook && secret ? { ...github.webhook, secret } : undefined,
  });
}
