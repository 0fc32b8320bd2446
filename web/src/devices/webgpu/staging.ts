// Buffers that the page maps, to copy to and from the GPU. They are used again, as the first touch
// of new memory costs several times what a copy does.
import { aligned } from "../gpu.js";
import type { StorageBuffer } from "./bindings.js";

/** Of all the idle buffers of a pool. Every device can also bind a buffer of this size. */
export const MOST_STAGED_BYTES = 128 << 20;

const MOST_IDLE = 32;
const PAGE_BYTES = 4096;

export class StagingPool {
  /** The longest idle first. */
  readonly #idle: GPUBuffer[] = [];

  constructor(
    private readonly device: GPUDevice,
    private readonly usage: GPUBufferUsageFlags,
  ) {}

  /** A buffer for writing is mapped already. */
  take(bytes: number): GPUBuffer {
    const { usage } = this;
    const size = aligned(bytes, PAGE_BYTES);
    const index = this.#idle.findIndex((idle) => idle.size >= size && idle.size <= 2 * size);
    if (index >= 0) return this.#idle.splice(index, 1)[0];
    const mappedAtCreation = Boolean(usage & GPUBufferUsage.MAP_WRITE);
    return this.device.createBuffer({ size, usage, mappedAtCreation });
  }

  give(buffer: GPUBuffer): void {
    if (buffer.size > MOST_STAGED_BYTES) buffer.destroy();
    else this.#idle.push(buffer);
    const bytes = () => this.#idle.reduce((sum, { size }) => sum + size, 0);
    while (bytes() > MOST_STAGED_BYTES || this.#idle.length > MOST_IDLE)
      this.#idle.shift()?.destroy();
  }
}

/** Copies `data` into a buffer of the pool. The first `destroy` returns that, once the GPU is done. */
export function stage(pool: StagingPool, data: Uint8Array): StorageBuffer {
  const gpuBuffer = pool.take(data.length);
  const bytes = aligned(data.length, 4);
  new Uint8Array(gpuBuffer.getMappedRange(0, bytes)).set(data);
  gpuBuffer.unmap();
  let isReturned = false;
  const destroy = () => {
    if (isReturned) return;
    isReturned = true;
    gpuBuffer.mapAsync(GPUMapMode.WRITE).then(
      () => pool.give(gpuBuffer),
      () => gpuBuffer.destroy(),
    );
  };
  return { gpuBuffer, bytes, destroy };
}

/** An array whose pages the system has provided already. */
export function touchedArray(bytes: number): Uint8Array<ArrayBuffer> {
  const array = new Uint8Array(bytes);
  for (let i = 0; i < bytes; i += PAGE_BYTES) array[i] = 0;
  return array;
}
