// GitHub's stamps are whole seconds. With the real clock, the machine's speed would decide which events share one.
const realNow = Date.now;
let now = 0;

/** Until `releaseClock`, time moves only by `passTime`, for Steward and the stand-in alike. */
export function holdClock() {
  now = Math.floor(realNow() / 1000) * 1000;
  Date.now = () => now;
}

export function passTime(milliseconds: number) {
  now += milliseconds;
}

export function releaseClock() {
  Date.now = realNow;
}
