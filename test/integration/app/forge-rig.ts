import { stringify } from 'yaml';
import { parseSettings } from '../../../src/config/index.ts';
import { connectGiteaAccount } from '../../../src/platforms/gitea/index.ts';
import { connectGitHubAccount } from '../../../src/platforms/github/index.ts';
import type { TestForge } from '../../support/forges.ts';
import { Rig } from './rig.ts';

const withoutWaiting = { pollInterval: 1, writeInterval: 0, settleTime: 0, ciSettle: 0 };

/** A rig for all the repositories of either forge. Unless it has the defaults, it never waits, and has the samples' policy. */
export async function rigOn({ section, settings, env }: TestForge, { withDefaults = false } = {}) {
  const written = { [section]: settings, agent: { model: 'a/b' }, policy: { allow: ['owner', 'writer'] } };
  const parsed = parseSettings('steward.yaml', stringify(written));
  const connect = section === 'gitea' ? connectGiteaAccount : connectGitHubAccount;
  const token = env.GITEA_TOKEN ?? env.GITHUB_TOKEN;
  const account = await connect({ ...parsed[section], ...(!withDefaults && withoutWaiting), token });
  return new Rig(undefined).start({
    account,
    settings: withDefaults ? parsed : { [section]: parsed[section] },
  });
}
