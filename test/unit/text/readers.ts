import { parseNoteText, redactingNotes } from '../../../src/app/memory/note-text.ts';
import { changedLines } from '../../../src/app/queries/prompts.ts';
import { blocks, fields, table } from '../../../src/cli/layout.ts';
import { printable } from '../../../src/cli/terminal.ts';
import { holdsSecret } from '../../../src/config/secret-shapes.ts';
import { ticketOfBranch } from '../../../src/domain/conventions.ts';
import { code, fenced, oneLine } from '../../../src/domain/markdown.ts';
import { recitedIn } from '../../../src/domain/memory.ts';
import { recognise } from '../../../src/domain/reply-templates.ts';
import { Message, Written } from '../../../src/http/panel/parts/text.tsx';
import { visibleText } from '../../../src/intake/visible-text.ts';
import { parseCommand, ticketsNamed } from '../../../src/intake/commands.ts';
import { holdsQuote, parseMemoryCommand } from '../../../src/intake/memory-commands.ts';
import { findAddressee } from '../../../src/intake/mentions.ts';
import { picturesIn } from '../../../src/intake/pictures.ts';
import { repositoriesCalled, repositoriesIn, soleWord } from '../../../src/intake/repository-names.ts';
import { withoutSecrets } from '../../../src/platforms/chat/chat-error.ts';
import { chatThreadTitle } from '../../../src/platforms/chat/message.ts';
import { toContent } from '../../../src/platforms/feishu/incoming-text.ts';
import { readKeyStart, replyText } from '../../../src/platforms/feishu/outgoing-text.ts';
import { feishuThreadAt } from '../../../src/platforms/feishu/references.ts';
import { giteaIds, giteaReferences, giteaText } from '../../../src/platforms/gitea/conventions.ts';
import { toContent as fromSlack } from '../../../src/platforms/slack/incoming-text.ts';
import { splitIntoParts } from '../../../src/platforms/slack/outgoing-text.ts';
import { slackThreadAt } from '../../../src/platforms/slack/references.ts';
import { workflowFiles } from '../../../src/platforms/github/conventions.ts';
import { githubReferences } from '../../../src/platforms/github/references.ts';
import { githubText } from '../../../src/platforms/github/text.ts';
import { logTail } from '../../../src/platforms/shared/failure-logs.ts';
import { readMarker } from '../../../src/platforms/shared/marker.ts';
import { assess } from '../../../src/policy/decision.ts';
import { findBreaches } from '../../../src/policy/limits.ts';
import { conversationPage } from '../../../src/prompts/conversations.ts';
import { literal, output } from '../../../src/prompts/markup.ts';
import { suggestionNote } from '../../../src/prompts/triggers.ts';
import { providerFailure } from '../../../src/runner/agent/failure.ts';
import { newTicket, policy } from '../domain/samples.ts';
import { conversation } from '../prompts/samples.ts';

const home = { host: 'github.com', names: ['acme/docs'] };
const bot = { appId: 'cli_1', openId: 'ou_1' };
const mentions = [{ key: '@_user_1', id: 'ou_2', name: 'Ann' }];
const change = (path) => ({ commits: [{ commit: 'c1', paths: [path] }], files: 1, lines: 1 });

/** Every function that reads a person's or a model's text, or one that calls it. A new one gets a line here. */
export const readers: Record<string, (text: string) => unknown> = {
  cleaning: visibleText,
  mentions: (text) => findAddressee(`${text}@`, ['steward']),
  pictures: (text) => [picturesIn(`![${text}`), picturesIn(`<img ${text.replace(/[<>]/g, ' ')}>`)],
  commands: (text) => parseCommand(text, ['steward']),
  notes: (text) => [
    parseMemoryCommand(text, ['steward']),
    redactingNotes(String, ['steward'])(`@steward remember: ${text}`),
    parseNoteText(text),
    holdsQuote(text.slice(0, 2000)),
    recitedIn(text, [{ text: 'a long note '.repeat(80) }]),
  ],
  'ticket ids': ticketsNamed,
  'repository names': (text) => [
    repositoriesIn(text, []),
    repositoriesCalled(text, []),
    soleWord(text, ['steward']),
  ],
  references: (text) => githubReferences.threadsReferredTo(text, home),
  'one reference': (text) => [
    githubReferences.threadAtHome(text, home),
    githubReferences.triggerUrl(text),
    feishuThreadAt(text),
  ],
  'code in prompts and replies': (text) => [
    fenced(text),
    code(text),
    literal(text),
    output(text, text.length),
  ],
  suggestions: suggestionNote,
  'one line': (text) => oneLine(text, 500),
  'pages of a discussion': (text) => conversationPage(conversation(text), 1),
  evidence: (text) =>
    assess({ rules: [], evidence: `${text.slice(0, 2000)}?${text.slice(0, 1999)}` }, [], [text]),
  'outgoing bodies': githubText.safePullBody,
  folds: (text) => githubText.safePullBody(`<!-- -->\n<details><summary>${text}</summary>${text}`),
  'outgoing titles': githubText.safeTitle,
  'commit messages': githubText.safeCommitMessage,
  'text for Gitea': (text) => Object.values(giteaText).map((safe) => safe(text)),
  'references on Gitea': (text) => giteaReferences(giteaIds).threadsReferredTo(text, home),
  'branch names': (title) => [
    newTicket({ title }),
    ticketOfBranch({ branch: `steward/T-1-${title}` }, 'abcd'),
  ],
  "Steward's own posts": (text) => [recognise(text), readMarker(`<!-- steward:${text}`)],
  'file names': (text) =>
    [text, text.slice(0, 4096)].map((path) =>
      findBreaches(change(path), policy.limits, ['**/*a*b'], workflowFiles),
    ),
  'path patterns': (text) =>
    [text, text.slice(0, 300)].map((glob) =>
      findBreaches(change('a/b'), policy.limits, [glob], workflowFiles),
    ),
  'job logs': (text) => [logTail(text), logTail(text.slice(0, 32_000))],
  "an agent's errors": providerFailure,
  secrets: (text) => [holdsSecret(text), withoutSecrets(text, [text.slice(0, 40)])],
  'Feishu text': (text) => toContent('text', JSON.stringify({ text }), mentions, bot),
  'Feishu posts': (text) => {
    const content = [['text', 'code_block', 'a'].map((tag) => ({ tag, text, language: text }))];
    return toContent('post', JSON.stringify({ content }), mentions, bot);
  },
  'titles in chats': chatThreadTitle,
  'Slack text': (text) => [fromSlack(text, 'U0'), slackThreadAt(text)],
  'Slack replies': (text) => splitIntoParts(text),
  'Feishu replies': (text) => [replyText({ key: 'key1', text }), readKeyStart(text)],
  'terminal output': (text) => printable(blocks(fields({ text }))),
  'terminal tables': (text) => table([[text]], 20),
  'the panel': (text) => [String(Message({ text })), String(Written({ text }))],
  'prompt differences': (text) => changedLines(text, `${text.slice(text.length / 2)}?`),
};
