import { oneLine } from '../../../domain/markdown.ts';
import type { Message } from '../../../domain/trigger.ts';
import { openSampleRepository, type SampleRepository } from '../../../git/sample-repository.ts';
import { ticketsNamed } from '../../../intake/commands.ts';
import { findAddressee } from '../../../intake/mentions.ts';
import { searchWords } from '../../../intake/search-words.ts';
import { allowedCapabilities } from '../../../policy/capabilities.ts';
import { permittedDecisions } from '../../../policy/decision.ts';
import { enabledRules, gate } from '../../../policy/gate.ts';
import { chooseLabels } from '../../../policy/labels.ts';
import type { Routing } from '../../../policy/routing.ts';
import { mayTriage } from '../../../policy/triage.ts';
import type { Conversation, RouterFacts } from '../../../prompts/facts.ts';
import { conversationPage } from '../../../prompts/index.ts';
import { searchText } from '../../../prompts/search.ts';
import type { JudgedMessage } from '../../evals/eval-context.ts';
import { unknownThread } from '../../evals/read-conversation.ts';
import type { RouterView } from '../../evals/router-question.ts';
import type { TrialCase } from '../trial-case.ts';
import { readCaseFiles, type WrittenCase } from './case-files.ts';
import { sampleBranch, sampleHandle, SampleProject } from './sample-project.ts';

/** Of the issue that a case opens, unless it is `on` one of the project's. */
const newThread = 60;

/** `close` removes the sample project's repository, which is made when the first case is prepared. */
export async function builtInCases(): Promise<{ cases: TrialCase[]; close(): Promise<void> }> {
  const files = await readCaseFiles();
  const project = new SampleProject(files.project);
  let opening: Promise<SampleRepository> | undefined;
  const cases = files.cases.map((written): TrialCase => ({
    ...{ id: written.id, group: written.group, url: null, repository: null },
    headline: oneLine(written.say, 200),
    async prepare() {
      const repository = await (opening ??= openSampleRepository(sampleBranch, project.file.files));
      const message = messageIn(project, written);
      return {
        message,
        expected: written.expect.map(expectedRouting),
        view: ({ signal }) => viewOfSample(project, repository, message.facts.conversation, signal),
      };
    },
  }));
  return { cases, close: async () => (await opening?.catch(() => undefined))?.close() };
}

function expectedRouting({ decision, ticket, base, ...narrowing }: WrittenCase['expect'][number]): Routing {
  if (decision === 'accept') return { decision, base, ...narrowing };
  return { decision, ...(ticket && { ticket }), ...(decision === 'extend' && narrowing) };
}

/** The real gate gives it its strength. */
function messageIn(project: SampleProject, written: WrittenCase): JudgedMessage {
  const { on = newThread, title, thread: earlier, from, say, held, returned } = written;
  const { policy, file } = project;
  const known = file.threads[on] ?? { title, posts: [] };
  const conversation = project.conversation(on, {
    ...known,
    posts: [...known.posts, ...earlier, [from, say]],
  });
  const { thread, remarks } = conversation;
  const { id = '', at = '', text = '', author: sender = thread.author } = remarks.at(-1) ?? {};
  const scope = remarks.length === 1 ? 'issues' : 'comments';
  const addressee = findAddressee(text, [sampleHandle]);
  const trigger: Message = {
    kind: 'message',
    id,
    thread: thread.id,
    url: thread.url,
    at,
    sender,
    text,
    scope,
    addressee,
  };
  const standing = project.standingOf(sender);
  const purpose = held ? 'held' : returned ? 'returned' : 'new';
  const addressed = addressee === 'steward' || purpose !== 'new';
  const { strength, reason } = gate({ kind: 'message', scope, addressed }, standing, policy);
  if (!strength) throw new Error(`The case ${written.id} would reach no router: ${reason}`);

  const carried = project.tickets.filter(({ ticket }) =>
    [ticket.origin, ...ticket.pulls].some((place) => place.thread === thread.id),
  );
  const named = project.tickets.filter(({ ticket }) => ticketsNamed(text).includes(ticket.id));
  const tickets = [...new Set([...carried, ...named])];
  const open = project.tickets.flatMap(({ ticket }) => (ticket.outcome ? [] : [ticket]));
  const linked = held ? [] : remarks.flatMap((remark) => remark.text?.match(/(?<=#)\d+/g) ?? []);
  const offersTriage = !held && mayTriage(strength, scope === 'issues', policy);
  const facts: RouterFacts = {
    ...{ repository: file.repository, handle: sampleHandle, trigger, standing, strength, purpose },
    capabilities: allowedCapabilities(policy, { editPull: true, reruns: true, reviewThreads: true }),
    permitted: permittedDecisions({ strength, held, offersTriage }),
    triage: offersTriage ? { labels: file.labels } : undefined,
    rules: enabledRules(policy),
    returnedBy: returned ? carried.map(({ ticket }) => ({ ticket: ticket.id, reason: returned })) : [],
    related: [...new Set(linked)].flatMap((number) => project.find(Number(number)) ?? []),
    ...{ conversation, tickets, open: { newest: open, count: open.length } },
  };
  return { facts, strength, version: { policy }, defaultBranch: sampleBranch, lapses: new Map() };
}

function viewOfSample(
  project: SampleProject,
  repository: SampleRepository,
  own: Conversation,
  signal: AbortSignal,
): RouterView {
  const { branches, tags, labels, threads } = project.file;
  const others = Object.keys(threads)
    .flatMap((number) => project.find(Number(number)) ?? [])
    .filter(({ thread }) => thread.id !== own.thread.id);
  const numberIn = (reference: string): string | undefined => /\d+/.exec(reference)?.[0];
  return {
    code: { repository: 'sample', fetch: (have) => repository.commits(have) },
    snapshot: () => Promise.resolve(repository.snapshot(signal)),
    remoteNames: () => Promise.resolve({ branches, tags }),
    read({ thread: reference, page = 1 }) {
      const found = [own, ...others].find(({ thread }) => numberIn(thread.id) === numberIn(reference));
      return Promise.resolve(found ? { refused: false, text: conversationPage(found, page) } : unknownThread);
    },
    search({ query }) {
      const words = searchWords(query.toLowerCase());
      const found = others
        .filter(({ remarks }) =>
          words.every((word) => remarks.some(({ text }) => text?.toLowerCase().includes(word))),
        )
        .map(({ thread, remarks }) => ({
          ...{ thread, isPull: thread.pull !== undefined, labels: [], opening: remarks[0]?.text },
          standing: project.standingOf(thread.author),
        }));
      return Promise.resolve({ refused: false, text: searchText(found) });
    },
    checkTriage(proposal) {
      const chosen = chooseLabels(
        proposal.decision === 'triage' ? (proposal.triage?.labels ?? []) : [],
        labels,
      );
      return Promise.resolve('refusal' in chosen ? chosen : proposal);
    },
  };
}
