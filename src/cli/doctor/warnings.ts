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
