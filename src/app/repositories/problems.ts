import * as words from '../../domain/reply-templates.ts';
import { coversName, isPattern, type Repository, type RepositorySelector } from '../../domain/repository.ts';
import type { Problem } from '../../ledger/problems.ts';

export interface OverrideFault {
  readonly message: string;
  /** It names one repository, which was never seen. Most likely it is misspelt, and its limits hold nowhere. */
  readonly isUnknown: boolean;
}

/** The entries of `repositories` that do not mean what they say. All is of one forge, and `said` is what its listing has explained. */
export function overrideFaults(
  overrides: readonly RepositorySelector[],
  repositories: readonly Repository[],
  said: readonly string[],
): OverrideFault[] {
  return overrides.flatMap(({ forge, pattern }) => {
    if (repositories.some(({ name }) => coversName(pattern, name))) return [];
    if (said.some((message) => namesIn(message).includes(pattern))) return [];
    const renamed = repositories.find(({ formerNames }) => formerNames.includes(pattern));
    const message = renamed
      ? `${pattern} is now called ${renamed.name}. Its settings under \`repositories\` still hold. Give them the new name.`
      : `\`repositories\` has settings for ${pattern}, and Steward serves no such repository on ${forge}. ` +
        "Correct the name, give Steward's account write access to it, or remove the entry.";
    return [{ message, isUnknown: !renamed && !isPattern(pattern) }];
  });
}

const namesIn = (message: string): string[] => message.toLowerCase().match(/[\w.-]+\/[\w.*-]*[\w*-]/g) ?? [];

/** The message changes with the tickets that wait, so the problem goes by the first repository that it names. */
export function unservedProblem(forge: string, message: string, known: readonly Repository[]): Problem {
  const [first, ...others] = new Set(namesIn(message));
  const named = others.length === 0 ? known.find(({ name }) => name === first) : undefined;
  return {
    kind: 'repositoryUnserved',
    message,
    subject: first && `unserved/${forge}/${first}`,
    repository: named?.key,
  };
}

const ticketsListed = 10;

/** One problem for each repository: its waiting tickets are added to what the listing says of it, if that says anything. */
export function withWaitingTickets(
  said: readonly string[],
  waiting: readonly { readonly repository: Repository; readonly tickets: readonly string[] }[],
): string[] {
  const messages = [...said];
  for (const { repository, tickets } of waiting) {
    const more = tickets.length > ticketsListed ? ` and ${tickets.length - ticketsListed} more` : '';
    const news = `Waiting for it to come back: ${tickets.slice(0, ticketsListed).join(', ')}${more}. To give one up, run \`steward stop\`.`;
    const names = [repository.name, ...repository.formerNames];
    const index = said.findIndex((message) => namesIn(message).some((name) => names.includes(name)));
    if (index < 0) messages.push(`${words.whyUnserved(repository)} ${news}`);
    else messages[index] = `${messages[index] ?? ''} ${news}`;
  }
  return messages;
}
