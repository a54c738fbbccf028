import type { Logger } from 'pino';
import type { Operator } from '../../app/commands/index.ts';
import type { Settings } from '../../config/index.ts';

/** The service, as the panel sees it. */
export interface PanelContext {
  readonly settings: Settings;
  readonly operator: Operator;
  readonly log: Logger;
}
