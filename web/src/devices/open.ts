// Choosing a device. Sessions share one of each back end until it is lost.
import { type Engine, pageDevices } from "../bridge.js";
import { env } from "../env.js";
import { messageOf, TilewrightError } from "../error.js";
import type { ExecutionProvider } from "../options.js";
import type { Description } from "./numbered.js";
import { WebGpu } from "./webgpu/device.js";

export interface Device {
  engine: Engine;
  description: Description;
  gpuDevice?: GPUDevice;
}

const adopted = new WeakMap<GPUDevice, Description>();

function adopt(engine: Engine, gpuDevice: GPUDevice): Device {
  const description = adopted.get(gpuDevice) ?? pageDevices.add(new WebGpu(gpuDevice));
  adopted.set(gpuDevice, description);
  return { engine, description, gpuDevice };
}

async function openWebGl(engine: Engine): Promise<Device> {
  return { engine, description: await engine("openWebGl", env.webgpu.powerPreference) };
}

export function isSame({ description: a }: Device, { description: b }: Device): boolean {
  return a.backend === b.backend && a.id === b.id;
}

/** The first that opens. Any provider but "webgpu" and "webgl" stands for whichever is best. */
export async function openDevice(
  engine: Engine,
  providers: readonly ExecutionProvider[] = [],
): Promise<Device> {
  const problems = new Set<string>();
  for (const provider of providers.length > 0 ? providers : ["any"]) {
    const { name, device } = typeof provider === "string" ? { name: provider } : provider;
    const openers: (() => Promise<Device>)[] = [];
    if (name !== "webgl")
      openers.push(async () => adopt(engine, await (device ?? env.webgpu.device)));
    if (name !== "webgpu") openers.push(() => openWebGl(engine));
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
