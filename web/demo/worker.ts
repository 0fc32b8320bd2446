// The model lives in this worker, so that the page stays lively while a large one is planned.
import { expose } from "comlink";
import { InferenceSession, type SessionOptions, type Tensor } from "tilewright";
import type { PlainTensor } from "./arrays.js";

let session: InferenceSession;

/** Keeps the previous model if this one is refused. */
async function open(model: File, options: SessionOptions) {
  const opened = await InferenceSession.create(model, options);
  await session?.release();
  session = opened;
  const { backend, name, software } = session.device;
  return { device: { backend, name, software }, inputs: session.inputMetadata };
}

async function run(feeds: Record<string, Tensor>, progress: (doing: string, done: number) => void) {
  progress("Writing and compiling shaders", 0.15);
  await session.run(feeds);
  progress("Running", 0.6);
  const start = performance.now();
  const tensors = await session.run(feeds);
  const milliseconds = performance.now() - start;
  progress("Timing each kernel", 0.8);
  const kernels = await session.profile(feeds);
  const outputs = Object.entries(tensors).map<[string, PlainTensor]>(
    ([name, { type, dims, data }]) => [name, { type, dims, data }],
  );
  return { outputs, milliseconds, kernels, shaders: session.shaders() };
}

export type Report = Awaited<ReturnType<typeof run>>;
export type Runner = { open: typeof open; run: typeof run };

expose({ open, run });
