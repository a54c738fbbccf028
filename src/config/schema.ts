import path from 'node:path';
import ms from 'ms';
import { z } from 'zod';
import { ownRunner } from '../domain/slots.ts';
import { agentSection, checkRunnable, filePath, resolvePath } from './agent-section.ts';
import { budgetsSection } from './budgets-section.ts';
import { conventionsSection } from './conventions-section.ts';
import { feishuSection, slackSection, withBareSlack } from './chat-sections.ts';
import { giteaSection, githubSection, withAForge } from './forge-sections.ts';
import { checkReceivers, notificationsSection } from './notifications-section.ts';
import { policySection } from './policy-section.ts';
import { withOverrides, withWritten } from './repositories-section.ts';
import { resolveRouter, routerSection } from './router-section.ts';
import { runnerSection, runnersSection } from './runners-section.ts';
import { resolveSchedules, schedulesSection } from './schedules-section.ts';
import type { RunnerSettings, Settings } from './settings.ts';
import { count, duration, host, oneOf, parsed, port, refuse, section, text } from './values.ts';
import { workspaceSection } from './workspace-section.ts';

const span = duration();
const retention = duration({ least: 0, most: ms('3650d') });

const replies = section({
  retryDelay: span.default(ms('5s')),
  maxRetryDelay: span.default(ms('5m')),
}).refine(({ retryDelay, maxRetryDelay }) => retryDelay <= maxRetryDelay, {
  error: 'is shorter than replies.retryDelay. Raise it.',
  path: ['maxRetryDelay'],
});

const temporal = section({
  port: port.default(7233),
  uiPort: port.default(8233),
  taskQueue: text("a task queue's name").default('steward'),
  sweepInterval: span.default(ms('3s')),
});

function signingSection(directory: string): z.ZodType<Settings['signing']> {
  return section({
    format: oneOf('ssh', 'openpgp', 'github'),
    key: text("the path of an SSH key, or an OpenPGP key's id").optional(),
  }).transform(({ format, key }, context) => {
    if (format === 'github') {
      return key === undefined
        ? { format }
        : refuse(context, 'is not used: GitHub signs with its own.', ['key']);
    }
    if (key === undefined) {
      return refuse(context, "is missing. Give the path of an SSH key, or an OpenPGP key's id.", ['key']);
    }
    return { format, key: format === 'ssh' ? resolvePath(directory, key) : key };
  });
}

function checkPorts({ temporal, panel, github, gitea, runners }: Settings, context: z.RefinementCtx): void {
  const ports = Object.entries({
    'temporal.port': temporal.port,
    'temporal.uiPort': temporal.uiPort,
    'panel.port': panel.port,
    'github.webhook.port': github?.webhook?.port,
    'gitea.webhook.port': gitea?.webhook?.port,
    'runners.port': runners?.port,
  }).filter(([, number]) => number !== undefined);
  for (const [index, [name, number]] of ports.entries()) {
    const [other] = ports.slice(0, index).find(([, earlier]) => earlier === number) ?? [];
    if (other) refuse(context, `is the same as ${other}. Give each its own port.`, name.split('.'));
  }
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- Its type is its sections'.
export function settingsSections(directory: string) {
  return section({
    stateDir: filePath(directory).prefault('.steward'),
    maxWorkers: count(0).default(3),
    keepDirectories: retention.default(ms('14d')),
    keepRecords: retention.default(ms('90d')),
    keepAudit: duration({ least: ms('1d'), most: ms('36500d') }).default(ms('1095d')),
    github: githubSection.optional(),
    gitea: giteaSection.optional(),
    feishu: feishuSection.optional(),
    slack: slackSection.optional(),
    agent: agentSection(directory),
    router: routerSection(directory),
    workspace: workspaceSection,
    conventions: conventionsSection,
    signing: signingSection(directory).optional(),
    policy: policySection,
    budgets: budgetsSection,
    repositories: z.unknown().optional(),
    notifications: notificationsSection,
    schedules: schedulesSection,
    replies,
    temporal,
    panel: section({ port: port.default(7330), host }),
    runners: runnersSection(directory, host).optional(),
  });
}

export function settingsSchema(file: string): z.ZodType<Settings> {
  const sections = settingsSections(path.dirname(file));
  // Overrides are laid over the sections as they are written, so the file is kept beside what is read of it.
  return withWritten(
    z.preprocess((input) => withBareSlack(withAForge(input)), sections),
    (written, whole, context) => {
      checkRunnable('agent', written.agent, context);
      const schedules = resolveSchedules(written.schedules, written, context);
      const common = {
        file,
        ...written,
        schedules,
        router: resolveRouter(written.agent, written.router, context),
      };
      const settings = { ...common, ...withOverrides(whole, common, written.router, context) };
      checkPorts(settings, context);
      checkReceivers(settings.notifications, settings, context);
      if (settings.gitea && settings.signing?.format === 'github') {
        refuse(context, 'cannot be "github" on Gitea. Use ssh or openpgp, with signing.key.', [
          'signing',
          'format',
        ]);
      }
      if (settings.maxWorkers === 0 && !settings.runners) {
        refuse(context, 'cannot be "0". Give a whole number, 1 or more, or set up runners.', ['maxWorkers']);
      }
      return settings;
    },
  );
}

export const runnerName = parsed(
  `up to 40 letters, digits and hyphens, other than ${ownRunner}`,
  (written) => {
    const lower = written.toLowerCase();
    return /^[a-z\d][a-z\d-]{0,39}$/.test(lower) && lower !== ownRunner ? lower : undefined;
  },
);

export function runnerSchema(file: string): z.ZodType<RunnerSettings> {
  const directory = path.dirname(file);
  return section({
    stateDir: filePath(directory).prefault('.steward'),
    maxWorkers: count(1).default(3),
    runner: runnerSection(directory, runnerName),
    agent: agentSection(directory),
  }).transform((written, context) => {
    checkRunnable('agent', written.agent, context);
    return { file, ...written };
  });
}
