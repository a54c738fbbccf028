import { newMessage, newThread, operatorSource } from '../../../src/platforms/operator/index.ts';
import { sends, startFeishu } from '../../support/feishu/index.ts';
import { isWrite } from '../../support/github/http/faults.ts';
import { startGitHub } from '../../support/github/index.ts';
import { posts, startSlack } from '../../support/slack/index.ts';
import {
  type ChatStage,
  keepsTheChatContract,
  keepsTheContract,
  keepsTheRemoteContract,
  type RemoteStage,
  type Stage,
} from './contract.ts';
import { sourceOn } from './feishu/stage.ts';
import { keepsTheForgeContract } from './forge-contract.ts';
import { connectTo } from './github/stage.ts';
import { slackOn } from './slack/stage.ts';

async function onGitHub(): Promise<RemoteStage> {
  const github = await startGitHub();
  const owner = github.as('owner');
  const nextReply = { method: 'POST', path: '/comments', times: 1 };
  const reopen = () => connectTo(github, { repository: github.repository });
  let issue;
  return {
    source: await reopen(),
    reopen,
    allow: ['owner'],
    foreignEntries: ({ login, id }) => [`feishu:${login}`, `feishu:${id}`, `feishu:chat:${login}`],
    ping: '@everyone',
    ask: async (text) => void (issue = await owner.openIssue(`@steward-bot ${text}`)),
    followUp: async (text, addressed) =>
      void (await owner.comment(issue, addressed ? `@steward-bot ${text}` : text)),
    age: () => github.backdate(issue, 5),
    replies: () => issue.replies().map(({ text }) => text),
    reactions: () => issue.reactions().length,
    removeThread: () => github.deleteIssue(issue),
    loseNextAnswer: () => github.faults.storeThenDrop(nextReply),
    limitNextReply: (seconds) => github.faults.retryAfter(nextReply, { seconds }),
    goDown: () => github.faults.down(),
    close: () => github.close(),
  };
}

async function onFeishu(): Promise<ChatStage> {
  const feishu = await startFeishu();
  const alice = feishu.as('alice');
  const nextReply = { ...sends, times: 1 };
  let root;
  return {
    source: sourceOn(feishu),
    reopen: async () => sourceOn(feishu),
    allow: [`feishu:${alice.id}`],
    foreignEntries: ({ login }) => [login, 'alice', `team:acme/${feishu.team.id}`, 'permission:read'],
    ping: '<at user_id="all">',
    ask: async (text) => void (root = await alice.write(feishu.team, `@steward ${text}`)),
    followUp: async (text, addressed) =>
      void (await alice.reply(root, addressed ? `@steward ${text}` : text)),
    age: () => feishu.pass(5000),
    replies: () => root.replies().map(({ text }) => text),
    reactions: () => root.reactions().length,
    removeThread: () => alice.recall(root),
    loseNextAnswer: () => feishu.faults.storeThenDrop(nextReply),
    limitNextReply: (seconds) => feishu.faults.rateLimit(nextReply, { seconds }),
    channel: `feishu:${feishu.team.id}`,
    closedChannel: 'feishu:oc_elsewhere',
    notices: () => feishu.notices().map(({ text }) => text),
    loseNextNotice: () =>
      feishu.faults.storeThenDrop({ path: '/messages', when: ({ method }) => method === 'POST', times: 1 }),
    goDown: () => feishu.faults.down(),
    close: () => feishu.close(),
  };
}

async function onSlack(): Promise<ChatStage> {
  const slack = await startSlack();
  const alice = slack.as('alice');
  const nextPost = { ...posts, times: 1 };
  let root;
  return {
    source: slackOn(slack),
    reopen: async () => slackOn(slack),
    allow: [`slack:${alice.id}`],
    foreignEntries: ({ login }) => [
      login,
      `feishu:${login}`,
      `feishu:chat:${slack.team.id}`,
      'permission:read',
    ],
    ping: '<!channel>',
    ask: async (text) => void (root = await alice.write(slack.team, `@steward ${text}`)),
    followUp: async (text, addressed) =>
      void (await alice.reply(root, addressed ? `@steward ${text}` : text)),
    age: () => slack.pass(5000),
    replies: () => root.replies().map(({ text }) => text),
    reactions: () => root.reactions().length,
    removeThread: () => alice.delete(root),
    loseNextAnswer: () => slack.faults.storeThenDrop(nextPost),
    limitNextReply: (seconds) => slack.faults.rateLimit(nextPost, { seconds }),
    channel: `slack:${slack.team.id}`,
    closedChannel: 'slack:C0ELSEWHERE',
    notices: () => slack.notices().map(({ text }) => text),
    loseNextNotice: () => slack.faults.storeThenDrop(nextPost),
    goDown: () => slack.faults.down(),
    close: () => slack.close(),
  };
}

async function atTheTerminal(): Promise<Stage> {
  const records = new Map();
  return {
    source: operatorSource(async (thread) => records.get(thread)),
    allow: [],
    async ask(text) {
      const thread = newThread(text);
      const message = newMessage(thread.id, text, Date.now());
      records.set(thread.id, { thread, messages: [message], replies: [] });
      return message;
    },
    close: async () => records.clear(),
  };
}

describe('the Source contract', () => {
  describe('GitHub', () => keepsTheRemoteContract(onGitHub));
  describe('Feishu', () => keepsTheChatContract(onFeishu));
  describe('Slack', () => keepsTheChatContract(onSlack));
  describe('the operator', () => keepsTheContract(atTheTerminal));
});

// Gitea keeps both contracts in gitea/gitea.test.ts, where one server does for all its tests.
describe('the Forge contract on GitHub', () => {
  let forge, source;
  before(async () => {
    forge = await startGitHub();
    source = await connectTo(forge);
  });
  after(() => forge.close());
  const loseNextAnswer = () => void forge.faults.storeThenDrop({ when: isWrite, path: /pulls/, times: 1 });
  keepsTheForgeContract(() => ({ forge, source, loseNextAnswer }));
});
