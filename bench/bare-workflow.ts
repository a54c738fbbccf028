import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const { arrive } = proxyActivities<{ arrive(): Promise<void> }>({ startToCloseTimeout: '1m' });

/** The least that Temporal can do with a signal. */
export async function bare(): Promise<void> {
  let rung = false;
  setHandler(defineSignal('ring'), () => void (rung = true));
  await condition(() => rung);
  await arrive();
}
