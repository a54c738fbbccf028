import type { z } from 'zod';
import { type ForgeName, forgeOf } from '../domain/repository.ts';
import { isForgeAccount } from '../platforms/conventions.ts';
import type { Policy } from '../policy/policy.ts';
import { quoted, refuse } from './values.ts';

interface PolicyPlace {
  readonly forges: readonly ForgeName[];
  readonly path: readonly string[];
  /** It is one repository's, so a bare name belongs to that one's forge. */
  readonly isOverride: boolean;
}

/** Checks that each login, team and bot belongs to one forge of the file. With one forge, none keeps its prefix. */
export function withKnownForges(
  policy: Policy,
  { forges, path, isOverride }: PolicyPlace,
  context: z.RefinementCtx,
): Policy {
  function read(list: 'allow' | 'bots'): string[] {
    const entries = policy[list].map((entry, index) => {
      const forge = entry.includes(':') ? forgeOf(entry) : undefined;
      const refused = (fault: string): never =>
        refuse(context, `holds ${quoted(entry)}, ${fault}`, [...path, list, index]);
      if (forge && !forges.includes(forge))
        return refused(`but the file has no ${forge} section. Add it, or remove this.`);
      if (forges.length === 1) return forge ? entry.slice(forge.length + 1) : entry;
      if (forge || isOverride || !isForgeAccount(entry)) return entry;
      return refused(
        `which could be on either forge. Write ${forges.map((each) => `${each}:${entry}`).join(' or ')}.`,
      );
    });
    return [...new Set(entries)];
  }
  return { ...policy, allow: read('allow'), bots: read('bots') };
}
