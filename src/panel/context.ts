import type { Logger } from 'pino';
import type { Operator } from '../service/operator/index.ts';
import type { Settings } from '../service/settings/index.ts';

/** The service, as the panel sees it. */
export interface PanelContext {
  readonly settings: Settings;
  readonly operator: Operator;
  readonly log: Logger;
}
