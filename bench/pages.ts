// Every page of the panel, as its list of pages has them.
import { pages } from '../src/http/panel/page-list.ts';
import type { Figure, Size } from './figure.ts';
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

export function measure(size: Size): Promise<Figure> {
  const probes = [...pages.flatMap(probesOf), ...filtered];
  return withBothLedgers(size, (both) =>
    compareSizes(`views of the panel's ${pages.length} pages`, both, probes),
  );
}
