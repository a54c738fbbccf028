import type { Settings } from '../../config/index.ts';
import { forgesOf } from '../../config/repository.ts';
import { loadSecrets } from '../../config/secrets.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { ForgeAccount } from '../../platforms/forge-account.ts';
import { type FilePolicy, loginsOn } from '../../policy/file-policy.ts';

/** Only a login counts: Steward's own account is bound to have write permission, and may well be in a team. */
export function ownAccountWarning(
  { name, account: { login } }: ForgeAccount,
  policy: FilePolicy,
): string | undefined {
  if (!loginsOn(name, policy).includes(login.toLowerCase())) return undefined;
  return (
    `${name.toUpperCase()}_TOKEN belongs to ${login}, who is on policy.allow. Steward ignores its own account's messages, ` +
    `so it would never hear ${login}. Give Steward an account of its own, and use that account's token.`
  );
}

/** What is wrong with the token, if there is one yet. The model's key need not be there. */
export async function tokenWarning(settings: Settings, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const keyless = {
    ...settings,
    agent: { ...settings.agent, env: [] },
    router: { ...settings.router, env: [] },
  };
  const secrets = await loadSecrets(keyless, env).catch(() => undefined);
  const [forge] = forgesOf(settings);
  if (!secrets || !forge) return undefined;
  const { connectAccount } = await import('../../service/forge.ts');
  const { firstListing } = await import('../../service/first-listing.ts');
  try {
    const { account, problems } = await firstListing(
      await connectAccount(forge, settings, secrets),
      [],
      settings,
    );
    return problems.join('\n') || ownAccountWarning(account, settings.policy);
  } catch (error) {
    if (error instanceof SetupError) return error.message;
    throw error;
  }
}
