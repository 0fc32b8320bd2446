// Times the npm package on Dawn, as dawn.py asks in the file that is its argument, and prints JSON.
import { existsSync, openAsBlob, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const WARMUPS = 5;

/** An idle GPU takes about this long to bring its clock up. */
const WARM_MILLISECONDS = 400;

/** Dawn offers f16, and so subgroup matrices, on NVIDIA's Vulkan driver only with the last two. */
const TOGGLES = "allow_unsafe_apis,use_vulkan_memory_model,vulkan_enable_f16_on_nvidia";

const job = JSON.parse(readFileSync(process.argv[2]));
const { create, globals } = await import(`${job.modules}/webgpu/index.js`);
Object.assign(globalThis, globals);
globalThis.navigator ??= {};
// Browsers also hide the name of the driver.
if (job.unflagged) Object.defineProperty(GPUAdapterInfo.prototype, "description", { value: "" });
const flags = job.unflagged ? [] : [`enable-dawn-features=${TOGGLES}`];
// Dawn would round the time of each kernel to 65 microseconds.
navigator.gpu = create([...flags, "disable-dawn-features=timestamp_quantization"]);
const dist = `${job.modules}/tilewright/dist`;
const { env, Generator, InferenceSession, Tensor } = await import(`${dist}/index.js`);
env.wasm.url = URL.createObjectURL(await openAsBlob(`${dist}/engine.wasm`));

async function open(Class) {
  const files = [`${job.model}.data`].filter(existsSync);
  const external = async (file) => ({ path: basename(file), data: await openAsBlob(file) });
  return Class.create(await openAsBlob(job.model), {
    executionProviders: ["webgpu"],
    precision: job.precision,
    externalData: await Promise.all(files.map(external)),
  });
}

async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/** The median of the times that `timed` gives. */
async function steady(timed, runs, warmups = WARMUPS) {
  const warm = performance.now() + WARM_MILLISECONDS;
  for (let i = 0; i < warmups || performance.now() < warm; i++) await timed();
  const times = [];
  while (times.length < runs) times.push(await timed());
  return median(times);
}

async function timeSession() {
  const feeds = {};
  for (const { name, type, dims, file } of job.inputs) {
    const Elements = new Tensor(type, []).data.constructor;
    feeds[name] = new Tensor(type, new Elements(new Uint8Array(readFileSync(file)).buffer), dims);
  }
  const start = performance.now();
  const session = await open(InferenceSession);
  const bound = await session.run(feeds);
  const firstAnswer = performance.now() - start;

  const fresh = await steady(() => milliseconds(() => session.run(feeds)), job.runs / 2);
  bound.output.data.fill(0);
  const latency = await steady(() => milliseconds(() => session.run(feeds, bound)), job.runs);
  writeFileSync(job.output, bound.output.data);
  const dispatches = await session.profile(feeds);
  return {
    device: session.device.name,
    matrices: (await session.shaders()).some(({ source }) => source.includes("subgroup_matrix")),
    first_answer_ms: firstAnswer,
    latency_ms: latency,
    fresh_output_ms: fresh,
    device_ms: dispatches.reduce((sum, each) => sum + each.milliseconds, 0),
    profile: dispatches,
  };
}

async function timeGenerator() {
  const generator = await open(Generator);
  /** The tokens that follow a prompt, and the time that each took. */
  const answer = async (length, maxTokens) => {
    await generator.reset();
    const prompt = job.prompt.slice(0, length);
    const [tokens, times] = [[], []];
    let last = performance.now();
    for await (const token of generator.generate(prompt, { maxTokens, promptChunk: length })) {
      tokens.push(token);
      times.push(performance.now() - last);
      last = performance.now();
    }
    return { tokens, times };
  };
  const { tokens } = await answer(job.checked.prompt, job.checked.tokens);
  for (const length of [...job.prompts, ...job.pasts]) await answer(length, 2);

  const figures = { device: generator.device.name, tokens, prompt_ms: [], token_ms: [] };
  for (const length of job.prompts) {
    figures.prompt_ms.push(await steady(async () => (await answer(length, 1)).times[0], 5, 1));
  }
  for (const length of job.pasts) {
    const timed = async () => median((await answer(length, job.tokens + 1)).times.slice(1));
    figures.token_ms.push(await steady(timed, 1, 1));
  }
  return figures;
}

const figures = await (job.prompt ? timeGenerator() : timeSession());
process.stdout.write(JSON.stringify(figures), () => process.exit());
