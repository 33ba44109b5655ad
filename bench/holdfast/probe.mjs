// Loaded into a gateway ahead of its own code. SIGUSR2 has it print its worst since the last time. It needs Linux.
import { readFileSync, writeFileSync } from "node:fs";

const TICK_MS = 2;
const RESET_PEAK = "5";

/** A clock that stands still while the main thread waits for a core, which is no fault of the gateway's. */
function now() {
  const [, waitedNs] = readFileSync("/proc/thread-self/schedstat", "utf8").split(" ");
  return performance.now() - Number(waitedNs) / 1e6;
}

let [tickedAt, stallMs, readings] = [undefined, 0, 0];

function tick() {
  const at = now();
  stallMs = Math.max(stallMs, at - (tickedAt ?? at));
  tickedAt = at;
}

setInterval(tick, TICK_MS).unref();
process.on("SIGUSR2", () => {
  tick();
  const peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) / 1024;
  console.log(`probe ${++readings} ${JSON.stringify({ stallMs, peakMb })}`);
  writeFileSync("/proc/self/clear_refs", RESET_PEAK);
  stallMs = 0;
});
