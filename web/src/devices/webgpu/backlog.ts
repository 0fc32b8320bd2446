// When to wait for a job that nothing is read from. Each wait idles the GPU, and in Firefox, which
// looks for finished work on a timer, it takes up to 100 ms.
import type { Job } from "../gpu.js";
import type { StorageBuffer } from "./bindings.js";
import type { Recording } from "./recording.js";

/** The browser keeps a copy of each upload until the GPU has taken it. */
const MOST_BYTES = 128 << 20;

/** Work that is queued cannot be cancelled. */
const MOST_MILLISECONDS = 200;

/** What has been queued since the last wait. */
export class Backlog {
  #bytes = 0;
  #milliseconds = 0;

  /** Takes account of a job, and says whether to wait for it. */
  mustWaitFor({
    uploads,
    staged = [],
    recording,
    downloads,
  }: Job<StorageBuffer, Recording>): boolean {
    for (const { data } of uploads) this.#bytes += data.length;
    for (const { from } of staged) this.#bytes += from.bytes;
    // The engine sizes its submissions by their times, so each recording must be measured once.
    if (recording && recording.timing !== "none") {
      this.#milliseconds += Math.max(recording.milliseconds ?? Infinity, 1);
    }
    const waits =
      downloads.length > 0 || this.#bytes > MOST_BYTES || this.#milliseconds > MOST_MILLISECONDS;
    if (waits) [this.#bytes, this.#milliseconds] = [0, 0];
    return waits;
  }
}
