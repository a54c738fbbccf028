import { failedBatches } from './pages/batches.tsx';
import { proposedNotes } from './pages/memories.tsx';
import type { NeedSource } from './parts/needs.tsx';

/** What else than a ticket or a problem can wait for a person, the most urgent first. */
export const needSources: readonly NeedSource[] = [failedBatches, proposedNotes];
