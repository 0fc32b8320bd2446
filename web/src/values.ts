// Tensors on their way into the engine, and out of it.
import { pageService } from "./bridge.js";
import { checkedSize } from "./checks.js";
import { aligned, type DeviceBuffer } from "./devices/gpu.js";
import type { Id } from "./devices/numbered.js";
import { type Device, isSame } from "./devices/open.js";
import type { Value } from "./engine.js";
import { TilewrightError } from "./error.js";
import { bytesOf } from "./files.js";
import { Tensor } from "./tensor.js";
import { bytesPerElement, type Data, fromBytes, TYPES } from "./types.js";

function refuse(role: string, reason: string): never {
  throw new TilewrightError("invalid_input", `${role} ${reason}`);
}

function byteLength({ type, dims }: Tensor): number {
  return checkedSize(dims) * bytesPerElement(type);
}

/** Below this, two more copies of a tensor cost less than a job of its own does. */
const LEAST_DIRECT_BYTES = 128 << 10;

/** Whether the page itself copies a tensor in its memory to the GPU, or from there. */
export function skipsEngine(tensor: Tensor, device: Device): boolean {
  return Boolean(device.info.gpuDevice) && byteLength(tensor) >= LEAST_DIRECT_BYTES;
}

/** The tensor's buffer, which must have `usage`, and room for its bytes rounded up to `unit`. */
function usableBuffer(role: string, tensor: Tensor, usage: "STORAGE" | "COPY_DST", unit: number) {
  const { gpuBuffer } = tensor;
  const needed = aligned(byteLength(tensor), unit);
  if (!(gpuBuffer.usage & GPUBufferUsage[usage])) refuse(role, `needs a buffer of ${usage} usage`);
  if (gpuBuffer.size < needed) {
    refuse(
      role,
      `needs a buffer of ${needed} bytes, a multiple of ${unit}, but has ${gpuBuffer.size}`,
    );
  }
  return gpuBuffer;
}

const lent = new WeakMap<GPUBuffer, { buffer: DeviceBuffer; id: Id }>();

/** An id for the caller's buffer. It is the same each time, so recorded commands can be reused. */
function lend(gpuBuffer: GPUBuffer): Id {
  let loan = lent.get(gpuBuffer);
  if (!loan) {
    const buffer = { gpuBuffer, bytes: gpuBuffer.size, destroy() {} };
    loan = { buffer, id: pageService.lend(buffer) };
    lent.set(gpuBuffer, loan);
  }
  return loan.id;
}

/** Takes onnxruntime's tensors too, and those that have been through `postMessage`. */
export function toValue(name: string, tensor: Tensor, device: Device): Value<Id> {
  const role = `input "${name}"`;
  if (typeof tensor?.type !== "string") refuse(role, "is not a Tensor");
  if (tensor.location === "none") refuse(role, "was disposed of");
  const bytes = byteLength(tensor);
  const value = { name, dtype: TYPES.indexOf(tensor.type), shape: [...tensor.dims] };
  if (bytes === 0) return { ...value, bytes: new Uint8Array() };

  if (tensor.location === "gpu-buffer" || tensor.location === "texture") {
    const output = tensor.resident?.output;
    if (output && checkedSize(tensor.dims) !== tensor.size) {
      refuse(role, `has ${tensor.size} elements, but its dims were changed to [${tensor.dims}]`);
    }
    if (output && isSame(output.device, device)) return { ...value, held: output.held };
    if (output || !device.info.gpuDevice) refuse(role, "is on another device");
    const gpuBuffer = usableBuffer(role, tensor, "STORAGE", 16);
    return { ...value, buffer: lend(gpuBuffer), capacity: gpuBuffer.size };
  }
  const data = tensor.data ?? Reflect.get(tensor, "cpuData");
  if (data?.byteLength !== bytes) {
    refuse(role, `is ${tensor.type}[${tensor.dims}], but does not have ${bytes} bytes`);
  }
  const elements = bytesOf(data as Data);
  const staged = skipsEngine(tensor, device) && pageService.stage(device.description.id, elements);
  return staged ? { ...value, staged } : { ...value, bytes: elements.slice() };
}

/** Frees the memory of outputs that were dropped without `dispose`. */
const forgotten = new FinalizationRegistry<() => void>((drop) => drop());

export function toTensor({ dtype, shape, bytes, held, buffer }: Value<Id>, device: Device): Tensor {
  const type = TYPES[dtype];
  if (!held) return new Tensor(type, fromBytes(type, bytes as Uint8Array), shape);
  const drop = () => device.engine("drop", held);
  const tensor = Tensor.onGpu(type, shape, {
    gpuBuffer: buffer && device.info.gpuDevice ? pageService.buffer(buffer).gpuBuffer : undefined,
    output: { held, device },
    download: async () => fromBytes(type, await device.engine("download", held)),
    lending: () => forgotten.unregister(drop),
    dispose() {
      forgotten.unregister(drop);
      drop();
    },
  });
  forgotten.register(tensor, drop, drop);
  return tensor;
}

/** Moves an output into the tensor that the caller has provided for it. */
export async function fill(name: string, target: Tensor, output: Tensor, device: Device) {
  const role = `the tensor for output "${name}"`;
  const [given, needed] = [target, output].map(({ type, dims }) => `${type}[${dims}]`);
  if (given !== needed) refuse(role, `must be ${needed}, but is ${given}`);
  if (output.size === 0) return;
  if (target.location === "cpu") {
    const into = bytesOf(target.data);
    if (output.location === "gpu-buffer") {
      const downloads = [{ buffer: lend(output.gpuBuffer), offset: 0, bytes: into.length, into }];
      await pageService.submit(device.description.id, { uploads: [], recording: null, downloads });
    } else {
      into.set(bytesOf(await output.getData()));
    }
    return;
  }
  const gpuDevice = device.info.gpuDevice ?? refuse(role, "is on another device");
  const buffer = usableBuffer(role, target, "COPY_DST", 4);
  const encoder = gpuDevice.createCommandEncoder();
  encoder.copyBufferToBuffer(output.gpuBuffer, 0, buffer, 0, aligned(byteLength(output), 4));
  gpuDevice.queue.submit([encoder.finish()]);
}
