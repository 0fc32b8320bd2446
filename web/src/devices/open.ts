// Choosing a device. Sessions share one of each back end until it is lost.
import { env } from "../env.js";
import { messageOf, TilewrightError } from "../error.js";
import type { ExecutionProvider } from "../options.js";
import type { Gpu } from "./gpu.js";
import { WebGl } from "./webgl/device.js";
import { WebGpu } from "./webgpu/device.js";

const adopted = new WeakMap<GPUDevice, WebGpu>();
let webgl: WebGl | undefined;

function adopt(device: GPUDevice): Gpu {
  const gpu = adopted.get(device) ?? new WebGpu(device);
  adopted.set(device, gpu);
  return gpu;
}

function openWebGl(): Gpu {
  if (!webgl || webgl.lost) webgl = new WebGl(env.webgpu.powerPreference);
  return webgl;
}

/** The first that opens. Any provider but "webgpu" and "webgl" stands for whichever is best. */
export async function openGpu(providers: readonly ExecutionProvider[] = []): Promise<Gpu> {
  const problems = new Set<string>();
  for (const provider of providers.length > 0 ? providers : ["any"]) {
    const { name, device } = typeof provider === "string" ? { name: provider } : provider;
    const openers: (() => Gpu | Promise<Gpu>)[] = [];
    if (name !== "webgl") openers.push(async () => adopt(await (device ?? env.webgpu.device)));
    if (name !== "webgpu") openers.push(openWebGl);
    for (const open of openers) {
      try {
        return await open();
      } catch (error) {
        problems.add(messageOf(error));
      }
    }
  }
  throw new TilewrightError("no_device", `no GPU can be used: ${[...problems].join("; ")}`);
}
