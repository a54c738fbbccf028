// A forge's stamps are whole seconds. With the real clock, the machine's speed would decide which events share one.
import { eventually } from './eventually.ts';

const realNow = Date.now;
let now = 0;

/** Until `releaseClock`, time moves only by `passTime`, for Steward and the stand-in alike. */
export function holdClock() {
  now = Math.floor(realNow() / 1000) * 1000;
  Date.now = () => now;
}

/** It does nothing to a clock that is not held. */
export function passTime(milliseconds: number) {
  now += milliseconds;
}

/** A real forge's clock cannot be held. This waits until it has moved on, so that what follows has a later stamp. */
export async function awaitNewStamp() {
  const second = () => Math.floor(realNow() / 1000);
  const present = second();
  if (Date.now === realNow) await eventually(() => second() > present);
}

export function releaseClock() {
  Date.now = realNow;
}
