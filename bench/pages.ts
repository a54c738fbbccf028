// Every page of the panel, as its list of pages has them.
import { pages } from '../src/http/panel/page-list.ts';
import type { Figure, Size } from './figure.ts';
import { changeStats } from './samples.ts';
import { compareSizes, type Probe, withBothLedgers } from './scaling.ts';

/** Which sample a page's `:id` is, by the first word of its path. */
const idOf = {
  ask: 'request',
  tickets: 'ticket',
  batches: 'batch',
  schedules: 'schedule',
  triggers: 'trigger',
  eval: 'trial',
};

const filtered = [
  ...['/tickets?outcome=merged', '/tickets?outcome=stopped', '/tickets?find=the', '/tickets?find=nowhere'],
  ...['/tickets?before=60', '/audit?who=nobody', '/stats?since=all', '/health', '/metrics'],
];

function probesOf({ path, menu }): Probe[] {
  const sample = (field: string): string => (field === 'id' ? idOf[path.split('/')[1]] : field);
  const plain: Probe = {
    name: path,
    prepare: ({ names }) => ({
      path: path.replace(/:(\w+)/g, (_, field) => encodeURIComponent(names[sample(field)])),
    }),
  };
  return menu ? [plain, `${path}?repository=acme/docs`] : [plain];
}

/** A page of stats is not asked for twice in the same state. */
function afterChange(probe: Probe): Probe {
  const name = typeof probe === 'string' ? probe : probe.name;
  if (!name.startsWith('/stats')) return probe;
  return {
    name,
    prepare: ({ filled, names }) => changeStats(filled, names.ticket).then(() => ({ path: name })),
  };
}

export function measure(size: Size): Promise<Figure> {
  const probes = [...pages.flatMap(probesOf), ...filtered].map(afterChange);
  return withBothLedgers(size, (both) =>
    compareSizes(`views of the panel's ${pages.length} pages`, both, probes),
  );
}
