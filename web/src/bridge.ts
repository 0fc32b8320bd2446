// Starting the engine. A page gives it a worker, as reading and planning a model can take seconds.
import { NumberedDevices } from "./devices/numbered.js";
import { env } from "./env.js";
import { messageOf, TilewrightError } from "./error.js";
import { download } from "./files.js";
import { localPeer, type Peer, remotePeer } from "./peer.js";
import { Service } from "./worker/service.js";

export type Engine = Peer<Service>;

/** The WebGPU devices, which the engine drives from wherever it is. */
export const pageDevices = new NumberedDevices();

let loading: Promise<Engine> | undefined;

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

async function load(): Promise<Engine> {
  const file = await download(env.wasm.url ?? new URL("./engine.wasm", import.meta.url));
  const module = await WebAssembly.compile(await file.arrayBuffer());
  if (!(env.wasm.worker ?? "document" in globalThis)) return startHere(module);
  // A page's policy may forbid the worker, and a script of another origin cannot be one.
  return startInWorker(module).catch(() => startHere(module));
}

async function startHere(module: WebAssembly.Module): Promise<Engine> {
  const engine = localPeer(new Service(localPeer(pageDevices)));
  await engine("start", module);
  return engine;
}

function startInWorker(module: WebAssembly.Module): Promise<Engine> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./worker/main.js", import.meta.url), { type: "module" });
    const engine = remotePeer<Service>(worker, pageDevices);
    worker.onerror = reject;
    engine("start", module).then(() => resolve(engine), reject);
  });
}
