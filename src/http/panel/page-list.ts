import { askPage, requestPage } from './pages/ask.tsx';
import { auditPage } from './pages/audit.tsx';
import { batchesPage, batchPage } from './pages/batches.tsx';
import { diffPage } from './pages/diff.tsx';
import { decisionsPage, triggerPage, triggersPage } from './pages/judgements.tsx';
import { memoriesPage } from './pages/memories.tsx';
import { overviewPage } from './pages/overview.tsx';
import { policyPage } from './pages/policy.tsx';
import { revisionPage } from './pages/prompt-revision.tsx';
import { editorPage, promptsPage } from './pages/prompts.tsx';
import { schedulePage, schedulesPage } from './pages/schedules.tsx';
import { statsPage } from './pages/stats.tsx';
import { ticketPage } from './pages/ticket.tsx';
import { ticketsPage } from './pages/tickets.tsx';
import { transcriptPage } from './pages/transcript.tsx';
import { trialPage, trialsPage } from './pages/trials.tsx';
import type { PanelPage } from './parts/frame.tsx';

/** Every page. The first whose path fits a request answers it, and the menu keeps this order within each group. */
export const pages: readonly PanelPage[] = [
  { path: '/', view: overviewPage, menu: ['Work', 'Overview'] },
  { path: '/ask', view: askPage },
  { path: '/ask/:id', view: requestPage },
  { path: '/tickets', view: ticketsPage, menu: ['Work', 'Tickets'] },
  { path: '/tickets/:id', view: ticketPage },
  { path: '/tickets/:id/transcript', view: transcriptPage },
  { path: '/batches', view: batchesPage, menu: ['Work', 'Batches'] },
  { path: '/batches/:id', view: batchPage },
  { path: '/tickets/:id/diff', view: diffPage },
  { path: '/schedules', view: schedulesPage, menu: ['Work', 'Schedules'] },
  { path: '/schedules/:id', view: schedulePage },

  { path: '/prompts', view: promptsPage, menu: ['Guidance', 'Prompts'] },
  { path: '/prompts/revisions/:revision', view: revisionPage },
  { path: '/prompts/:part', view: editorPage },
  { path: '/eval', view: trialsPage, menu: ['Guidance', 'Eval'] },
  { path: '/eval/:id', view: trialPage },
  { path: '/memories', view: memoriesPage, menu: ['Guidance', 'Notes'] },
  { path: '/policy', view: policyPage, menu: ['Guidance', 'Policy'] },

  { path: '/stats', view: statsPage, menu: ['Records', 'Stats'] },
  { path: '/decisions', view: decisionsPage, menu: ['Records', 'Decisions'] },
  { path: '/triggers', view: triggersPage, menu: ['Records', 'Triggers'] },
  { path: '/triggers/:id', view: triggerPage },
  { path: '/audit', view: auditPage, menu: ['Records', 'Audit'] },
];
