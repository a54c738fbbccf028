// What `steward doctor` asks of Slack. It posts nothing, and opens no socket, which would take events from the service.
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { gather, type ListedChat } from '../chat/adapter.ts';
import { whyOutsider } from './access.ts';
import { SlackApi, type SlackOptions } from './api.ts';
import { listChannels, SlackHistory } from './history.ts';

const manifest = z.object({ oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }) });

export interface SlackSetUp {
  readonly manifestFile: string;
  /** The ids that the settings name. */
  readonly people: readonly string[];
  readonly channels: readonly string[];
}

/** Says who the bot is, and what will not work. Throws what keeps all of it from working. */
export async function checkSlack(
  options: SlackOptions,
  { manifestFile, people, channels }: SlackSetUp,
): Promise<{ summary: string; warnings: string[] }> {
  const api = new SlackApi(options);
  const { user = 'the bot', team = 'its workspace', response_metadata: granted } = await api.identify();
  await api.transport.request(
    { doing: 'ask for a connection', method: 'apps.connections.open' },
    'SLACK_APP_TOKEN',
  );
  const needed = manifest.parse(JSON.parse(await readFile(manifestFile, 'utf8'))).oauth_config.scopes.bot;
  const missing = needed.filter((scope) => granted.scopes?.includes(scope) === false);
  if (missing.length > 0)
    throw new Error(
      `The Slack app lacks ${missing.join(', ')}. Give it the scopes of ${manifestFile}, and install it again.`,
    );

  const joined = (await listChannels(api))?.filter(({ direct }) => !direct);
  const absent = channels.filter((channel) => joined?.every(({ id }) => id !== channel));
  const warnings = absent.map(
    (id) => `The settings name the channel ${id}, which the bot is not in. Invite it.`,
  );
  if (joined?.length === 0)
    warnings.push('The bot is in no channel, so it hears only direct messages. Invite it to one.');
  if (joined?.[0]) await readOneThread(api, joined[0]);
  for (const id of people) {
    const why = await whyOutsider(api, id);
    if (why) warnings.push(`slack:${id} ${why}, and so is an outsider although policy.allow lists them.`);
  }
  return { summary: `Signed in as ${user} in ${team}. Both tokens work.`, warnings };
}

/** Slack's pages differ on whether a bot may read a channel's threads, and sending once depends on it. */
async function readOneThread(api: SlackApi, { id }: ListedChat): Promise<void> {
  const history = new SlackHistory(api);
  const [newest] = await gather(history.chat(id, 0), 1);
  if (newest) await history.message(newest, newest.root);
}
