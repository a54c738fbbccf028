// What Steward does to its own pull request once that is open. GitHub and Gitea take the same calls for it.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { samePerson } from '../../domain/person.ts';
import type { Forge, PullDraft, PullText } from '../forge.ts';
import type { Permit } from '../source.ts';
import type { ForgeConnection, RepositoryClient, ThreadVisitor } from './connection.ts';
import { answered, ForgeError, wellFormed } from './forge-error.ts';
import type { Issue } from './items.ts';
import type { OutgoingText } from './outgoing-text.ts';
import { closingLine, onThread } from './threads.ts';

type Upkeep = Required<Pick<Forge, 'editPull' | 'requestReview' | 'addLabels'>>;

const visitor: ThreadVisitor = {
  reading: { fresh: true },
  parse: (schema, items) => wellFormed(schema, items),
};
const seal = /<!-- steward-text:([\da-f]{16})_(\d{1,6}) -->\n\n/;
const closing = /\n\nCloses #\d+$/;

const textDigest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

/** Not every forge says who edited a description, so it starts with the digest and length of what Steward wrote. */
function sealed(written: string): string {
  // A forge may trim the end.
  const text = written.trimEnd();
  return `<!-- steward-text:${textDigest(text)}_${text.length} -->\n\n${text}`;
}

export async function newDescription(
  client: RepositoryClient,
  text: OutgoingText,
  draft: PullDraft,
): Promise<string> {
  return sealed(text.safePullBody(draft.body) + (await closingLine(client, draft.closes)));
}

/** Steward's part of a description, unless that was edited, and what others have put around it. */
function ownPart(written: string): { before: string; own: string; after: string } | undefined {
  const body = written.replace(/\r\n?/g, '\n');
  const found = seal.exec(body);
  if (!found) return undefined;
  const start = found.index + found[0].length;
  const own = body.slice(start, start + Number(found[2]));
  if (textDigest(own) !== found[1]) return undefined;
  return { before: body.slice(0, found.index), own, after: body.slice(start + own.length) };
}

/** Asking again would get past none of these answers. */
function refuseForGood(error: unknown): never {
  throw answered(error, 400, 403, 404, 422) ? new ForgeError(error.message, { kind: 'gone' }) : error;
}

/** `draftTitle` is the start of a title that makes a draft, where there is one. */
export function pullUpkeep(connection: ForgeConnection, text: OutgoingText, draftTitle?: RegExp): Upkeep {
  const { client, reader, account } = connection;
  const withoutDraft = (title: string): string => (draftTitle ? title.replace(draftTitle, '').trim() : title);

  /** These two give the new text, or null if it is someone else's now. */
  async function newTitle(pull: Issue, written: string | undefined): Promise<string | null> {
    const title = written === undefined ? undefined : text.safeTitle(written, client.repository.full_name);
    const present = withoutDraft(pull.title);
    if (title === undefined || title === present) return pull.title;
    const renames = (await reader.events(visitor, pull)).filter(
      ({ rename }) => rename && withoutDraft(rename.from) !== withoutDraft(rename.to),
    );
    if (!samePerson(renames.at(-1)?.actor ?? pull.user, account)) return null;
    return pull.title.slice(0, pull.title.lastIndexOf(present)) + title;
  }

  async function newBody(pull: Issue, { body, closes }: PullText): Promise<string | null> {
    const parts = ownPart(pull.body);
    if (!parts) return body === undefined ? pull.body : null;
    const { before, own, after } = parts;
    const words = body === undefined ? own.replace(closing, '') : text.safePullBody(body);
    const last =
      closes === undefined ? (closing.exec(own)?.[0] ?? '') : await closingLine(client, closes ?? undefined);
    return words + last === own ? pull.body : before + sealed(words + last) + after;
  }

  function post(permit: Permit, path: string, body: object): Promise<unknown> {
    return client.inWriteLane(permit, (send) => send('POST', path, body)).catch(refuseForGood);
  }

  return {
    editPull: (thread, wanted, permit) =>
      onThread(client, thread, (number) =>
        // It is read only when its turn has come, since a person may edit it while the write waits.
        client.inWriteLane(permit, async (send) => {
          const pull = await reader.item(visitor, number, true);
          const [title, body] = [await newTitle(pull, wanted.title), await newBody(pull, wanted)];
          const changes = {
            ...(title !== null && title !== pull.title && { title }),
            ...(body !== null && body !== pull.body && { body }),
          };
          if (Object.keys(changes).length > 0)
            await send('PATCH', `pulls/${number}`, changes).catch(refuseForGood);
          return (['title', 'body'] as const).filter((field) => ({ title, body })[field] === null);
        }),
      ),
    requestReview: (thread, reviewer, permit) =>
      onThread(client, thread, async (number) => {
        const [, team] = reviewer.split('/');
        const asked = team === undefined ? { reviewers: [reviewer] } : { team_reviewers: [team] };
        await post(permit, `pulls/${number}/requested_reviewers`, asked);
      }),
    addLabels: (thread, labels, permit) =>
      onThread(client, thread, async (number) => {
        const answer = await post(permit, `issues/${number}/labels`, { labels });
        const added = z
          .array(z.object({ name: z.string() }))
          .catch([])
          .parse(answer);
        // Gitea passes over a name that it does not know.
        const missing = labels.filter(
          (label) => !added.some(({ name }) => name.toLowerCase() === label.toLowerCase()),
        );
        if (missing.length > 0)
          throw new ForgeError(`The repository has no label ${missing.join(', ')}`, { kind: 'gone' });
      }),
  };
}
