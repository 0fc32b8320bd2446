import type { Feeds, InferenceSession } from "tilewright";

export type Report = Awaited<ReturnType<typeof measure>>;

/** Runs the model once to compile it, once against the clock, and once to time its kernels. */
export async function measure(
  session: InferenceSession,
  feeds: Feeds,
  progress: (doing: string, done: number) => void,
) {
  progress("Writing and compiling shaders", 0.15);
  await session.run(feeds);
  progress("Running", 0.6);
  const start = performance.now();
  const outputs = await session.run(feeds);
  const milliseconds = performance.now() - start;
  progress("Timing each kernel", 0.8);
  const kernels = await session.profile(feeds);
  return { outputs, milliseconds, kernels, shaders: await session.shaders() };
}
