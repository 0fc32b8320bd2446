// The time of a recording, or of each of its dispatches.
import type { Readback, Span } from "./readback.js";
import type { Recording } from "./recording.js";

/** Times the passes of an encoder. It needs the feature "timestamp-query". */
export class Stopwatch {
  readonly #querySet: GPUQuerySet;
  readonly #results: GPUBuffer;

  constructor(device: GPUDevice, passes: number) {
    this.#querySet = device.createQuerySet({ type: "timestamp", count: 2 * passes });
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    this.#results = device.createBuffer({ size: 16 * passes, usage });
  }

  /** What a pass writes to time span `index`, which may start in one pass and end in another. */
  writes(index: number, starts = true, ends = true): GPUComputePassTimestampWrites | undefined {
    if (!starts && !ends) return undefined;
    return {
      querySet: this.#querySet,
      beginningOfPassWriteIndex: starts ? 2 * index : undefined,
      endOfPassWriteIndex: ends ? 2 * index + 1 : undefined,
    };
  }

  /** Where the encoder leaves the timestamps, which `millisecondsIn` reads. */
  resolve(encoder: GPUCommandEncoder): Span {
    encoder.resolveQuerySet(this.#querySet, 0, this.#querySet.count, this.#results, 0);
    return { gpuBuffer: this.#results, offset: 0, bytes: this.#results.size };
  }

  destroy(): void {
    this.#querySet.destroy();
    this.#results.destroy();
  }
}

export function millisecondsIn(timestamps: Uint8Array): number[] {
  const nanoseconds = new BigInt64Array(timestamps.buffer);
  return Array.from({ length: nanoseconds.length / 2 }, (_, i) =>
    Math.max(Number(nanoseconds[2 * i + 1] - nanoseconds[2 * i]) * 1e-6, 0),
  );
}

/** Half of the most queries that a set can have. */
const PASSES_PER_SET = 2048;

/** Submits all of the dispatches before it returns, and gives their times in milliseconds. */
export function timeEach(
  device: GPUDevice,
  recording: Recording,
  readback: Readback,
): Promise<number[]> {
  const count = recording.dispatches.length;
  if (!device.features.has("timestamp-query")) return byTheClock(device, recording);
  const parts: Promise<number[]>[] = [];
  for (let first = 0; first < count; first += PASSES_PER_SET) {
    const passes = Math.min(count - first, PASSES_PER_SET);
    parts.push(byTimestamps(device, recording, readback, first, passes));
  }
  return Promise.all(parts).then((times) => times.flat());
}

async function byTimestamps(
  device: GPUDevice,
  recording: Recording,
  readback: Readback,
  first: number,
  passes: number,
): Promise<number[]> {
  const stopwatch = new Stopwatch(device, passes);
  const encoder = device.createCommandEncoder();
  for (let i = 0; i < passes; i++) {
    const pass = encoder.beginComputePass({ timestampWrites: stopwatch.writes(i) });
    recording.encode(pass, first + i, first + i + 1);
  }
  const [timestamps] = await readback.submit(encoder, [stopwatch.resolve(encoder)]);
  stopwatch.destroy();
  return millisecondsIn(timestamps);
}

/** From one dispatch's end to the next one's, as the page hears of them. */
async function byTheClock(device: GPUDevice, recording: Recording): Promise<number[]> {
  const finished = () => device.queue.onSubmittedWorkDone().then(() => performance.now());
  const moments = [finished()];
  for (let i = 0; i < recording.dispatches.length; i++) {
    const encoder = device.createCommandEncoder();
    recording.encode(encoder.beginComputePass(), i, i + 1);
    device.queue.submit([encoder.finish()]);
    moments.push(finished());
  }
  const ends = await Promise.all(moments);
  return ends.slice(1).map((end, i) => end - ends[i]);
}
