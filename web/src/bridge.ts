// Between the engine's callbacks and the page's promises.
import type { Gpu } from "./devices/gpu.js";
import instantiate, { type Continuation, type Done, type Driver, type Engine } from "./engine.js";
import { env } from "./env.js";
import { ERROR_KINDS, explained, messageOf, TilewrightError } from "./error.js";
import { download } from "./files.js";

let loading: Promise<Engine> | undefined;

/** Emscripten could fetch the file, but its failures also surface as unhandled rejections. */
async function load(): Promise<Engine> {
  const file = await download(env.wasm.url ?? new URL("./engine.wasm", import.meta.url));
  const module = await WebAssembly.compile(await file.arrayBuffer());
  return new Promise((resolve, reject) => {
    instantiate({
      instantiateWasm: (imports, done) =>
        WebAssembly.instantiate(module, imports).then(done, reject),
    }).then(resolve, reject);
  });
}

export function loadEngine(): Promise<Engine> {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw new TilewrightError(
      "io",
      `cannot load engine.wasm (${messageOf(error)}); env.wasm.url can say where it is`,
    );
  });
  return loading;
}

/** Rejects each call that the engine has yet to answer. */
const unanswered = new Set<(error: unknown) => void>();

export function call<T>(start: (done: Done<T>) => void): Promise<T> {
  const failed = (error: unknown) => Promise.reject(explained(error));
  let abandon: (error: unknown) => void;
  return new Promise<T>((resolve, reject) => {
    abandon = reject;
    unanswered.add(reject);
    start((failure, result) => {
      if (failure) reject(new TilewrightError(ERROR_KINDS[failure.kind], failure.message));
      else resolve(result);
    });
  })
    .catch(failed)
    .finally(() => unanswered.delete(abandon));
}

function resume(work: Promise<unknown>, next: Continuation): Promise<void> {
  const fail = (error: unknown) => {
    const { kind, message } = explained(error);
    next.resume({ kind: ERROR_KINDS.indexOf(kind), message }, null);
  };
  return work
    .then((result) => next.resume(null, result), fail)
    .then(() => next.delete())
    .catch((trap) => {
      // There is no telling which call the engine was serving, and none may wait for ever.
      for (const reject of unanswered) reject(trap);
    });
}

const drivers = new WeakMap<Gpu, Driver>();

export function driverOf(gpu: Gpu): Driver {
  let lastJob = Promise.resolve();
  const driver: Driver = drivers.get(gpu) ?? {
    gpu,
    compile: (shaders, next) => resume(gpu.compile(shaders), next),
    submit(job, next) {
      // Jobs complete in order.
      const work = gpu.submit(job);
      lastJob = resume(
        Promise.allSettled([lastJob, work]).then(() => work),
        next,
      );
    },
  };
  drivers.set(gpu, driver);
  return driver;
}
