import { mkdir } from 'node:fs/promises';
import type { Logger } from 'pino';
import { controlActivities } from '../activities/control.ts';
import { evalActivities, evalsAtOnce } from '../activities/evals.ts';
import { runnerActivities } from '../activities/runner.ts';
import { activatePolicy } from '../app/access/activate-policy.ts';
import type { AppContext, RepositoryContext } from '../app/context.ts';
import { noticeRestore, readAllSources, recoverTickets } from '../app/recovery/recover-ledger.ts';
import { Repositories } from '../app/repositories/registry.ts';
import { adoptSchedules } from '../app/schedules/adopt-schedules.ts';
import { noteModelSettings } from '../app/scheduling/outages.ts';
import { PollLoops } from '../app/triage/poll-loops.ts';
import { hintReceiverFor, stopPolling } from '../app/triage/poll-source.ts';
import { Trials } from '../app/trials/trials.ts';
import { controlApi } from '../app/turns/serve-runner.ts';
import { loadSettings, type Settings } from '../config/index.ts';
import { configuredChatAccess, configuredForges, soleRepository } from '../config/repository.ts';
import { loadSecrets, type Secrets } from '../config/secrets.ts';
import { lockStateDir } from '../config/state-lock.ts';
import { statePaths } from '../config/state-paths.ts';
import { messageOf } from '../domain/message-of.ts';
import { forgeNames } from '../domain/repository.ts';
import { ownRunner } from '../domain/slots.ts';
import { evalQueue, runnerQueue } from '../domain/workflow-ids.ts';
import { openGateway } from '../gateway/index.ts';
import { createDatabase } from '../ledger/database.ts';
import { writeFact } from '../ledger/facts.ts';
import { Ledger } from '../ledger/ledger.ts';
import { clearRaisedProblems } from '../ledger/problems.ts';
import { recordedRepositories } from '../ledger/repositories.ts';
import type { Source } from '../platforms/source.ts';
import type { Runner } from '../runner/runner.ts';
import { registryAccess } from '../runner/sandbox/index.ts';
import { connectTemporal } from '../temporal/index.ts';
import { TemporalSchedules } from '../temporal/schedules.ts';
import { SourceWorkflows } from '../temporal/source-workflows.ts';
import { installRuntime, runWorkers, workflowBundle } from '../temporal/workers.ts';
import { workflowsOn } from '../temporal/workflow-client.ts';
import { replaceOldRuns } from '../temporal/workflow-version.ts';
import { runnerFor, sandboxFor } from './agents.ts';
import { buildChores, runPeriodically } from './chores.ts';
import type { Closers, Running } from './closers.ts';
import { firstListings } from './first-listing.ts';
import { connectAccount } from './forge.ts';
import { openMirrors } from './mirrors.ts';
import { watchPolicy } from './policy-watch.ts';
import { runNotifications } from './notifications.ts';
import { checkCapsArePriced } from './priced-caps.ts';
import { repositoryContext } from './repository-context.ts';
import { openRouters } from './routers.ts';
import { openChats, openOperatorSource } from './sources.ts';
import { trialRouters } from './trial-routers.ts';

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
  readonly trials: Trials;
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
  checkCapsArePriced(settings, secrets);
  const { stateDir } = settings;
  const { taskQueue, sweepInterval } = settings.temporal;
  const { redact } = secrets;
  const paths = statePaths(stateDir);

  const lock = lockStateDir(stateDir);
  closers.add(() => lock.release());
  const db = await createDatabase(paths.ledger);
  closers.add(() => db.destroy());
  const sandbox = await closers.keep(sandboxFor(settings, secrets));
  const gateway = await closers.keep(openGateway({ warn: (message) => log.warn(message) }));
  const routerWith = await openRouters(settings, secrets, { sandbox, gateway }, closers);
  const recorded = await recordedRepositories(db);
  const { listings, awaited } = await firstListings(
    (forge) => connectAccount(forge, settings, secrets),
    recorded,
    settings,
  );
  const accounts = [...listings.map(({ account }) => account), ...awaited];
  for (const { problems, overrides, schedules, listing } of listings) {
    for (const message of [
      ...problems,
      ...[...overrides, ...schedules].map((fault) => fault.message),
      ...listing.notes,
    ])
      log.warn(redact(message));
  }
  for (const { name } of accounts) await noticeRestore(db, name, [paths.mirror, paths.mirrors]);
  const chats = await openChats(settings, secrets);
  const sources = new Map<string, Source>(
    [openOperatorSource(db), ...chats].map((source) => [source.name, source]),
  );
  const mirrors = await closers.keep(openMirrors(settings, secrets));
  await mkdir(paths.logs, { recursive: true });

  signal.throwIfAborted();
  // Asking npm and pip takes as long as starting Temporal, so the two overlap.
  const registries = registryAccess(settings.agent.sandbox);
  installRuntime(log);
  let onRestart = (): void => undefined;
  const servesSeveral = soleRepository(settings) === undefined;
  const embedded = {
    ...settings.temporal,
    stateDir,
    servesSeveral,
    env: secrets.env,
    onRestart: () => onRestart(),
  };
  const temporal = await closers.keep(connectTemporal({ ...embedded, log: (message) => log.info(message) }));
  const temporalUi = temporal.uiUrl && `${temporal.uiUrl}/namespaces/${temporal.namespace}`;
  const workflows = workflowsOn(temporal.client, taskQueue);
  const ledger = new Ledger(db, { ...settings, signal: (signals) => workflows.signal(signals) });

  const repositories = await Repositories.open({
    ...{ ledger, log, redact },
    hasTwoForges: configuredForges(settings).length > 1,
    open: (repository): RepositoryContext =>
      repositoryContext(app, repository, { settings, mirrors, routerWith }),
  });
  const app: AppContext = {
    chatAccess: configuredChatAccess(settings),
    ...{ ledger, repositories, sources, workflows, redact, log, sweepInterval },
    router: routerWith(settings.router),
    accounts: new Map(accounts.map((account) => [account.name, account])),
    startedAt: Math.floor(performance.timeOrigin),
    writeTimeout: Math.max(...forgeNames.map((forge) => settings[forge]?.requestTimeout ?? 0)),
    replies: settings.replies,
    keepDirectories: settings.keepDirectories,
    logsDir: paths.logs,
    removeDirectory: (ticket) => runner.remove(ticket),
    evictClone: (ticket) => runner.evict(ticket),
    get warmUp() {
      return runner.warmUp;
    },
  };
  for (const warning of (await registries).warnings) log.warn(warning);
  const runner: Runner = await closers.keep(
    runnerFor(settings, secrets, { sandbox, gateway }, await registries, controlApi(app)),
  );

  await replaceOldRuns(app, temporal, taskQueue);
  await writeFact(db, 'temporalUi', temporalUi);
  await clearRaisedProblems(db);
  for (const forge of forgeNames) {
    // A forge that was taken out of the settings lists nothing.
    const { listing = { repositories: [], problems: [] } } =
      listings.find(({ account }) => account.name === forge) ?? {};
    if (app.accounts.get(forge)?.isAwaited) await repositories.markUnread(forge);
    else await repositories.reconcile(forge, listing);
  }
  await activatePolicy(app, settings.policy);
  await ledger.transact((tx) => noteModelSettings(tx, settings));
  await adoptSchedules(app, settings.schedules);
  await recoverTickets(ledger);
  closers.add(() => signal.aborted && writeFact(db, 'stoppedAt', String(Date.now())));
  closers.add(() => stopPolling(app));
  await readAllSources(app, signal);

  if (settings.runners && secrets.runnerTokens) {
    const runnerTemporal = { address: temporal.address, namespace: temporal.namespace, taskQueue };
    const { serveRunners } = await import('../http/runners/server.ts');
    await closers.keep(
      serveRunners(app, {
        ...settings.runners,
        tokens: secrets.runnerTokens,
        stateDir,
        temporal: runnerTemporal,
      }),
    );
  }

  const loops = new PollLoops(app);
  const queues = [
    // Most of control's activities only wait, for the paced lane of writes.
    {
      taskQueue,
      workflowBundle,
      activities: controlActivities(app, loops),
      maxConcurrentActivityTaskExecutions: 1000,
      // Each takes half a megabyte. A working ticket has two or three, and one that only waits can be replayed.
      maxCachedWorkflows: Math.max(settings.runners ? 100 : 40, 4 * settings.maxWorkers),
    },
    {
      taskQueue: evalQueue(taskQueue),
      activities: evalActivities(app),
      // With several repositories, Evals wait for their turn inside their activities.
      maxConcurrentActivityTaskExecutions: soleRepository(settings) ? evalsAtOnce : 1000,
    },
    {
      taskQueue: runnerQueue(taskQueue, ownRunner),
      activities: runnerActivities(runner, redact),
    },
  ];
  const { failed } = await closers.keep(runWorkers(temporal, queues, { redact, log }));

  const standing = new SourceWorkflows(app, temporal.client, taskQueue, loops);
  await standing.restart();
  const schedules = new TemporalSchedules(app, temporal.client, taskQueue);
  const chores = runPeriodically(buildChores(app, standing, schedules, settings), log);
  closers.add(() => chores.close());
  onRestart = () => {
    standing.restart().catch((error: unknown) => log.warn(messageOf(error)));
    void schedules.renew();
  };
  for (const source of [...app.accounts.values(), ...chats]) {
    if (source.listen)
      await closers.keep(
        source.listen(hintReceiverFor(source.name, app, (row, hint) => loops.hint(row, hint))),
      );
  }
  await closers.keep(runNotifications(app, settings, secrets));
  const watch = watchPolicy(app, settings, secrets, () => void schedules.renew());
  closers.add(() => watch.close());
  const routersFor = trialRouters({ settings, secrets, ledger, log, host: { sandbox, gateway } });
  const trials = new Trials({ ledger, redact, repositories, routersFor });
  closers.add(() => trials.close());
  return { settings, secrets, ledger, trials, temporalUi, failed };
}
