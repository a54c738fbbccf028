import ms from 'ms';
import { z } from 'zod';
import { concernTopics } from '../domain/concern.ts';
import { type NotificationSettings, type Receiver, receiverName } from '../domain/notification.ts';
import { SetupError } from '../domain/setup-error.ts';
import { sourceOf } from '../domain/thread.ts';
import { readChannel } from '../platforms/conventions.ts';
import { repositoryList } from './repository-list.ts';
import { duration, list, oneOf, parsed, refuse, section, text } from './values.ts';

const usualSecret = 'STEWARD_NOTIFICATION_SECRET';
const expected = "a chat as slack:C0123ABCD or feishu:oc_…, or a webhook's http or https URL";

// A mistyped address is not quoted, since a webhook's may hold a token.
const address = text(expected).transform((written, context) => {
  const url = URL.parse(written);
  if (url && /^https?:$/.test(url.protocol)) {
    if (url.username || url.password)
      return refuse(context, 'has a login in its URL. Take that out: requests are signed.');
    if (!/^(hooks\.slack\.com|open\.feishu\.cn|open\.larksuite\.com)$/.test(url.hostname))
      return { kind: 'webhook', address: url.href } as const;
    return refuse(
      context,
      "is a chat's own webhook, which cannot read Steward's. Give the chat as slack:C0123ABCD or feishu:oc_…",
    );
  }
  const chat = readChannel(written);
  return chat
    ? ({ kind: 'chat', address: chat } as const)
    : refuse(context, `is no receiver. Give ${expected}.`);
});

const secretName = parsed(`the name of a variable that starts with ${usualSecret}`, (written) =>
  new RegExp(`^${usualSecret}(_\\w+)?$`).test(written) ? written : undefined,
);

const isFilled = (items: readonly unknown[]): boolean => items.length > 0;
const leaveOut = 'is empty. Give at least one, or leave it out.';

const receiver: z.ZodType<Receiver> = z
  .preprocess(
    (written) => (typeof written === 'string' ? { address: written } : written),
    section({
      address,
      about: list(oneOf(...concernTopics))
        .refine(isFilled, leaveOut)
        .default(concernTopics.filter((topic) => topic !== 'review')),
      repositories: repositoryList.optional(),
      signWith: list(secretName).refine(isFilled, leaveOut).optional(),
    }),
  )
  .transform(({ address, signWith, ...interests }, context) => {
    if (address.kind === 'chat' && signWith)
      refuse(context, 'is only for a webhook. Take it out.', ['signWith']);
    return { ...address, ...interests, signWith: signWith ?? (address.kind === 'chat' ? [] : [usualSecret]) };
  })
  .meta({ orText: true });

export const notificationsSection: z.ZodType<NotificationSettings> = section({
  to: list(receiver).default([]),
  delay: duration({ least: 100, most: ms('10m') }).default(ms('30s')),
});

/** `sections` are the names of those that the file has. */
export function checkReceivers(
  { to }: NotificationSettings,
  sections: object,
  context: z.RefinementCtx,
): void {
  const set = Object.entries(sections).flatMap(([name, value]) => (value === undefined ? [] : name));
  for (const [index, { kind, address }] of to.entries()) {
    const path = ['notifications', 'to', index];
    if (to.findIndex((other) => other.address === address) < index)
      refuse(context, 'has the same address as an earlier one. Make the two one.', path);
    else if (kind === 'chat' && !set.includes(sourceOf(address)))
      refuse(
        context,
        `is a chat on ${sourceOf(address)}, which is not set up. Add the \`${sourceOf(address)}\` section.`,
        path,
      );
  }
}

/** The keys that sign the webhooks' requests, by the name of their variable. */
export function readSigningKeys(
  { to }: NotificationSettings,
  env: Readonly<Record<string, string>>,
  dotenv: string,
): Record<string, Buffer> {
  const entries = to.flatMap((each) =>
    each.signWith.map((name) => {
      const key = Buffer.from(/^whsec_([A-Za-z\d+/]+={0,2})$/.exec(env[name] ?? '')?.[1] ?? '', 'base64');
      if (key.length >= 24) return [name, key] as const;
      throw new SetupError(
        'settings',
        `${name} signs the notifications to ${receiverName(each)}, but ${env[name] ? 'is not whsec_ and at least 24 bytes in base64' : 'is not set'}. ` +
          `Make one with \`echo "whsec_$(openssl rand -base64 32)"\`, export it or put it in ${dotenv}, and give the receiver the same.`,
      );
    }),
  );
  return Object.fromEntries(entries);
}
