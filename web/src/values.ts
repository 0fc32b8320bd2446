// Tensors on their way into the engine, and out of it.
import { call } from "./bridge.js";
import { aligned, type DeviceBuffer, type DeviceInfo } from "./devices/gpu.js";
import type { Held, Value } from "./engine.js";
import { TilewrightError } from "./error.js";
import { bytesOf } from "./files.js";
import { checkedSize, Tensor } from "./tensor.js";
import { bytesPerElement, fromBytes, TYPES } from "./types.js";

function refuse(role: string, reason: string): never {
  throw new TilewrightError("invalid_input", `${role} ${reason}`);
}

function byteLength({ type, dims }: Tensor): number {
  return checkedSize(dims) * bytesPerElement(type);
}

/** The tensor's buffer, if it has `usage` and room for whole `unit`s of its elements. */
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

const borrowed = new WeakMap<GPUBuffer, DeviceBuffer>();

function borrow(gpuBuffer: GPUBuffer): DeviceBuffer {
  const buffer = borrowed.get(gpuBuffer) ?? { gpuBuffer, bytes: gpuBuffer.size, destroy() {} };
  borrowed.set(gpuBuffer, buffer);
  return buffer;
}

/** Takes onnxruntime's tensors too, and those that have been through `postMessage`. */
export function toValue(name: string, tensor: Tensor, device: DeviceInfo): Value {
  const role = `input "${name}"`;
  if (typeof tensor?.type !== "string") refuse(role, "is not a Tensor");
  if (tensor.location === "none") refuse(role, "was disposed of");
  const bytes = byteLength(tensor);
  const value = { name, dtype: TYPES.indexOf(tensor.type), shape: tensor.dims };
  if (bytes === 0) return { ...value, bytes: new Uint8Array() };

  if (tensor.location === "gpu-buffer" || tensor.location === "texture") {
    const output = tensor.resident?.output;
    if (output?.device === device) return { ...value, held: output.held };
    if (output || !device.gpuDevice) refuse(role, "is on another device");
    return { ...value, buffer: borrow(usableBuffer(role, tensor, "STORAGE", 16)) };
  }
  const data = tensor.data ?? Reflect.get(tensor, "cpuData");
  if (data?.byteLength !== bytes) {
    refuse(role, `is ${tensor.type}[${tensor.dims}], but does not have ${bytes} bytes`);
  }
  return { ...value, bytes: bytesOf(data) };
}

/** Frees the memory of outputs that were dropped without `dispose`. */
const forgotten = new FinalizationRegistry<Held>((held) => held.delete());

export function toTensor({ dtype, shape, bytes, held, buffer }: Value, device: DeviceInfo): Tensor {
  const type = TYPES[dtype];
  if (!held) return new Tensor(type, fromBytes(type, bytes as Uint8Array), shape);
  const tensor = Tensor.onGpu(type, shape, {
    gpuBuffer: buffer?.gpuBuffer,
    output: { held, device },
    download: async () => fromBytes(type, await call((done) => held.download(done))),
    dispose() {
      forgotten.unregister(held);
      held.delete();
    },
  });
  forgotten.register(tensor, held, held);
  return tensor;
}

/** Moves an output into the tensor that the caller has provided for it. */
export function fill(name: string, target: Tensor, output: Tensor, device: DeviceInfo): void {
  const role = `the tensor for output "${name}"`;
  const [given, needed] = [target, output].map(({ type, dims }) => `${type}[${dims}]`);
  if (given !== needed) refuse(role, `must be ${needed}, but is ${given}`);
  if (output.size === 0) return;
  if (target.location === "cpu") {
    bytesOf(target.data).set(bytesOf(output.data));
    return;
  }
  const gpuDevice = device.gpuDevice ?? refuse(role, "is on another device");
  const buffer = usableBuffer(role, target, "COPY_DST", 4);
  const encoder = gpuDevice.createCommandEncoder();
  encoder.copyBufferToBuffer(output.gpuBuffer, 0, buffer, 0, aligned(byteLength(output), 4));
  gpuDevice.queue.submit([encoder.finish()]);
}
