import { mkdir } from 'node:fs/promises';
import type { Logger } from 'pino';
import { adoptPolicy } from '../activities/adopting.ts';
import { controlApi } from '../activities/control-api.ts';
import type { Control } from '../activities/control.ts';
import { controlActivities } from '../activities/index.ts';
import { judgingActivities } from '../activities/judging.ts';
import { runningActivities } from '../activities/running.ts';
import { openMirror } from '../delivery/mirror.ts';
import { messageOf } from '../domain/message-of.ts';
import { ownRunner } from '../domain/slots.ts';
import { createDatabase } from '../ledger/database.ts';
import { writeFact } from '../ledger/facts.ts';
import { Ledger } from '../ledger/ledger.ts';
import { clearRaisedProblems } from '../ledger/problems.ts';
import type { Runner } from '../runner/runner.ts';
import { registryAccess } from '../runner/sandbox/index.ts';
import { safeCommitMessage } from '../sources/github/outgoing-text.ts';
import { evalQueue, runnerQueue } from '../workflows/names.ts';
import { routerFor, runnerFor, sandboxFor } from './agents.ts';
import { choresOf } from './chores.ts';
import type { Closers, Running } from './closers.ts';
import { openFeishu } from './feishu.ts';
import { openGitHub } from './github.ts';
import { bellOf, readAllSources } from './hearing.ts';
import { lockStateDir } from './lock.ts';
import { openOperatorSource } from './operator/source.ts';
import { statePaths } from './paths.ts';
import { runPeriodically } from './periodic.ts';
import { watchPolicy } from './policy-watch.ts';
import { bindToRepository, noticeRestore, recoverTickets } from './recovery.ts';
import { loadSecrets, type Secrets } from './secrets.ts';
import { loadSettings, type Settings } from './settings/index.ts';
import { StandingWorkflows } from './standing-workflows.ts';
import { connectTemporal } from './temporal/index.ts';
import { installRuntime, runWorkers, workflowBundle } from './workers.ts';
import { workflowsOn } from './workflow-client.ts';
import { replaceOldRuns } from './workflow-version.ts';

const evalsAtOnce = 4;

export interface StartOptions {
  readonly file: string;
  readonly env: NodeJS.ProcessEnv;
  readonly log: Logger;
  /** The operator has asked for a stop, which also calls a start off. */
  readonly signal: AbortSignal;
}

export interface Service extends Running {
  readonly settings: Settings;
  readonly secrets: Secrets;
  readonly ledger: Ledger;
  /** The namespace's address in the Temporal Web UI, where that is known. */
  readonly temporalUi?: string;
}

/** Resolves once a new mention would be seen. All that it starts is left with `closers`. */
export async function startService(
  { file, env, log, signal }: StartOptions,
  closers: Closers,
): Promise<Service> {
  const settings = await loadSettings(file);
  const secrets = await loadSecrets(settings, env);
  const { stateDir, budgets, maxWorkers, signing, workspace } = settings;
  const { taskQueue, sweepInterval } = settings.temporal;
  const { redact } = secrets;
  const paths = statePaths(stateDir);

  const lock = lockStateDir(stateDir);
  closers.add(() => lock.release());
  const db = await createDatabase(paths.ledger);
  closers.add(() => db.destroy());
  const sandbox = await closers.keep(sandboxFor(settings, secrets));
  const router = await closers.keep(routerFor(settings, secrets, sandbox));
  const { github, merger } = await openGitHub(settings, secrets);
  await bindToRepository(db, github, settings);
  await noticeRestore(db, paths.mirror);
  const chats = settings.feishu ? [await openFeishu(settings.feishu, secrets)] : [];
  const sources = [github, openOperatorSource(db), ...chats];
  const signer = signing?.format === 'github' ? { signCommit: github.signCommit } : { signing };
  const seal = { committer: github.committer, defuse: safeCommitMessage, ...signer };
  const mirror = await closers.keep(
    openMirror({ dir: paths.mirror, remote: (use) => github.remote(use), secrets: secrets.known, ...seal }),
  );
  await mkdir(paths.logs, { recursive: true });

  signal.throwIfAborted();
  // Asking npm and pip takes as long as starting Temporal, so the two overlap.
  const registries = registryAccess();
  installRuntime(log);
  let onRestart = (): void => undefined;
  const embedded = { ...settings.temporal, stateDir, env: secrets.env, onRestart: () => onRestart() };
  const temporal = await closers.keep(connectTemporal({ ...embedded, log: (message) => log.info(message) }));
  const temporalUi = temporal.uiUrl && `${temporal.uiUrl}/namespaces/${temporal.namespace}`;
  const workflows = workflowsOn(temporal.client, taskQueue);
  const ledger = new Ledger(db, { budgets, maxWorkers, signal: (signals) => workflows.signal(signals) });

  const control: Control = {
    ...{ ledger, forge: github, merger, mirror, router, workflows, redact, log, sweepInterval },
    sources: new Map(sources.map((source) => [source.name, source])),
    startedAt: Math.floor(performance.timeOrigin),
    check: workspace.check,
    writeTimeout: settings.github.requestTimeout,
    replies: settings.replies,
    keepDirectories: settings.keepDirectories,
    logsDir: paths.logs,
    removeDirectory: (ticket) => runner.remove(ticket),
    evictClone: (ticket) => runner.evict(ticket),
  };
  const runner: Runner = await closers.keep(
    runnerFor(settings, secrets, sandbox, await registries, controlApi(control)),
  );

  await replaceOldRuns(control, temporal, taskQueue);
  await writeFact(db, 'temporalUi', temporalUi);
  await clearRaisedProblems(db);
  await adoptPolicy(control, settings.policy);
  await recoverTickets(ledger);
  closers.add(() => signal.aborted && writeFact(db, 'stoppedAt', String(Date.now())));
  await readAllSources(control, signal);

  if (settings.runners && secrets.runnerTokens) {
    const terms = {
      workspace,
      budgets,
      temporal: { address: temporal.address, namespace: temporal.namespace, taskQueue },
    };
    const { serveRunners } = await import('./runners/server.ts');
    await closers.keep(
      serveRunners(control, { ...settings.runners, tokens: secrets.runnerTokens, stateDir, terms }),
    );
  }

  const queues = [
    // Most of control's activities only wait, for the paced lane of writes.
    {
      taskQueue,
      workflowBundle,
      activities: controlActivities(control),
      maxConcurrentActivityTaskExecutions: 1000,
      maxCachedWorkflows: 100,
    },
    {
      taskQueue: evalQueue(taskQueue),
      activities: judgingActivities(control),
      maxConcurrentActivityTaskExecutions: evalsAtOnce,
    },
    {
      taskQueue: runnerQueue(taskQueue, ownRunner),
      activities: runningActivities(runner, workspace, redact),
    },
  ];
  const { failed } = await closers.keep(runWorkers(temporal, queues, { redact, log }));

  const standing = new StandingWorkflows(control, temporal.client, taskQueue);
  await standing.restart();
  const chores = runPeriodically(choresOf(control, standing, settings.keepRecords), log);
  closers.add(() => chores.close());
  onRestart = () => void standing.restart().catch((error: unknown) => log.warn(messageOf(error)));
  for (const source of sources) {
    if (source.listen) await closers.keep(source.listen(bellOf(source.name, control, standing)));
  }
  const watch = watchPolicy(control, settings);
  closers.add(() => watch.close());
  return { settings, secrets, ledger, temporalUi, failed };
}
