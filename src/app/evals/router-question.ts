// How a message is put to the router, and its tools are answered: for an Eval and for a trial alike.
import pTimeout from 'p-timeout';
import type { z } from 'zod';
import type { RemoteNames } from '../../git/origin.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { onlyPermitted, type Proposal } from '../../policy/decision.ts';
import { openTicketsText, routerPrompt } from '../../prompts/index.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';
import type { EvalRequest } from '../../runner/router.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { picturesOfRequest, showPictures } from '../pictures.ts';
import { checkoutDirectoryName } from '../turns/directory-name.ts';
import type { EvalContext, JudgedMessage } from './eval-context.ts';
import { readCode } from './read-code.ts';
import { readTool } from './read-conversation.ts';
import { withBaseChecked } from './requested-base.ts';
import { searchThreads } from './search-threads.ts';
import { withTriageChecked } from './triage-thread.ts';
import type { RouterQuestion, RouterTry } from './try-router.ts';

/** All that the router can reach of a repository. Nothing here writes. */
export interface RouterView extends Pick<EvalRequest, 'code' | 'pictures'> {
  snapshot(): Promise<Snapshot>;
  remoteNames(): Promise<RemoteNames>;
  read(input: z.infer<typeof routerTools.read.input>): Promise<ToolAnswer>;
  search(input: z.infer<typeof routerTools.search.input>): Promise<ToolAnswer>;
  checkTriage(proposal: Proposal): Promise<Proposal | { readonly refusal: string }>;
}

export function viewOfRepository(
  repo: RepositoryContext,
  context: EvalContext,
  { signal, fetchFailed }: Omit<RouterTry, 'parts'>,
): RouterView {
  const { mirror } = repo;
  const { defaultBranch: branch, row } = context;
  const reader = { request: row.body, own: [row.thread] };
  // A held message is only looked at for a stop.
  const pictures =
    context.eval.purpose === 'held' ? [] : picturesOfRequest(row.body, context.facts.conversation);
  return {
    pictures: pictures.length > 0 ? (takesImages) => showPictures(repo, pictures, takesImages) : undefined,
    code: {
      repository: checkoutDirectoryName(repo),
      fetch: (have) => mirror.commits({ base: branch, branch }, have).catch(fetchFailed),
    },
    snapshot: () => mirror.snapshot(branch, signal).catch(fetchFailed),
    remoteNames: () => mirror.remoteNames().catch(fetchFailed),
    read: (input) => readTool(repo, input, reader),
    search: (input) => searchThreads(repo, input, reader),
    checkTriage: (proposal) => withTriageChecked(repo, context, proposal),
  };
}

/** `propose` gets what has passed the checks against the repository, and gives the refusal if there is one. */
export function routerQuestion(
  { router, redact }: Pick<AppContext, 'router' | 'redact'>,
  message: JudgedMessage,
  { view, parts, signal }: Pick<RouterTry, 'parts' | 'signal'> & { readonly view: RouterView },
  propose: RouterQuestion['decide'],
): RouterQuestion {
  let snapshot: Promise<Snapshot> | undefined;
  return {
    pictures: view.pictures,
    prompt: routerPrompt(parts, message.facts, router.kind),
    code: view.code,
    async decide(written) {
      const { permitted } = message.facts;
      if (!permitted.includes(written.decision)) return onlyPermitted(permitted);
      const based = await withBaseChecked(written, message, () => view.remoteNames());
      const proposal = 'refusal' in based ? based : await view.checkTriage(based);
      return 'refusal' in proposal ? proposal.refusal : propose(proposal);
    },
    async look(call) {
      const { tool, input } = call;
      if (tool === 'read') return view.read(routerTools.read.input.parse(input));
      if (tool === 'search') return view.search(routerTools.search.input.parse(input));
      if (tool === 'tickets') return { refused: false, text: openTicketsText(message.facts.open) };
      snapshot ??= view.snapshot();
      return readCode(await pTimeout(snapshot, { signal, milliseconds: Infinity }), call, redact);
    },
  };
}
