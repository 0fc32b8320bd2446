// The time of each dispatch of a recording.
import type { Recording } from "./commands.js";
import type { Readback } from "./readback.js";

/** Half of the most queries that a set can have. */
const PASSES_PER_SET = 2048;

/** Submits all of the dispatches before it returns, and gives their times in milliseconds. */
export function runTimed(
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
  const querySet = device.createQuerySet({ type: "timestamp", count: 2 * passes });
  const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
  const gpuBuffer = device.createBuffer({ size: 8 * querySet.count, usage });
  const encoder = device.createCommandEncoder();
  for (let i = 0; i < passes; i++) {
    const pass = encoder.beginComputePass({
      timestampWrites: {
        querySet,
        beginningOfPassWriteIndex: 2 * i,
        endOfPassWriteIndex: 2 * i + 1,
      },
    });
    recording.encode(pass, first + i, first + i + 1);
  }
  encoder.resolveQuerySet(querySet, 0, querySet.count, gpuBuffer, 0);
  const [bytes] = await readback.submit(encoder, [{ gpuBuffer, offset: 0, bytes: gpuBuffer.size }]);
  querySet.destroy();
  gpuBuffer.destroy();
  const nanoseconds = new BigInt64Array(bytes.buffer);
  return Array.from({ length: passes }, (_, i) =>
    Math.max(Number(nanoseconds[2 * i + 1] - nanoseconds[2 * i]) * 1e-6, 0),
  );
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
