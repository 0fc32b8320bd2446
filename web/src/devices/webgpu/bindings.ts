// Bind groups and uniforms, which the recordings of a device share. Each new size of input
// records anew, but most dispatches bind what they did for the last one, and differ in uniforms.
import type { DeviceBuffer, Dispatch } from "../gpu.js";
import type { Pipeline } from "./pipeline.js";

export interface StorageBuffer extends DeviceBuffer {
  readonly gpuBuffer: GPUBuffer;
  /** Why it could not be allocated. A buffer that the application has lent has none. */
  readonly fault?: Promise<GPUError | null>;
}

export type Dispatches = Dispatch<StorageBuffer, Pipeline>[];

/** Each dispatch has this much of the uniform buffer: WebGPU's default alignment. */
export const UNIFORM_BYTES = 256;

/** A bind group is forgotten if it goes unused while this many others are used. */
const GENERATION_SIZE = 8192;

const serials = new WeakMap<object, number>();
let lastSerial = 0;

function serialOf(resource: object): number {
  if (!serials.has(resource)) serials.set(resource, ++lastSerial);
  return serials.get(resource) as number;
}

export class Bindings {
  #uniforms?: GPUBuffer;
  /** Whose uniforms are in that buffer. */
  #loaded?: Int32Array;
  #bound = new WeakMap<Dispatches, GPUBindGroup[]>();
  #recent = new Map<string, GPUBindGroup>();
  #older = new Map<string, GPUBindGroup>();

  constructor(private readonly device: GPUDevice) {}

  /** Queues the uniforms, and returns the bind groups. Submit before the next call. */
  load(dispatches: Dispatches, words: Int32Array<ArrayBuffer>): GPUBindGroup[] {
    const uniforms = this.#uniformBuffer(Math.max(words.byteLength, UNIFORM_BYTES));
    if (this.#loaded !== words && words.length > 0) {
      this.device.queue.writeBuffer(uniforms, 0, words);
      this.#loaded = words;
    }
    const groups = this.#bound.get(dispatches) ?? dispatches.map((d) => this.#group(d, uniforms));
    this.#bound.set(dispatches, groups);
    return groups;
  }

  #uniformBuffer(bytes: number): GPUBuffer {
    if (this.#uniforms && this.#uniforms.size >= bytes) return this.#uniforms;
    this.#uniforms?.destroy();
    this.#bound = new WeakMap();
    this.#recent.clear();
    this.#older.clear();
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.#uniforms = this.device.createBuffer({ size: 2 * bytes, usage });
    return this.#uniforms;
  }

  #group(dispatch: Dispatches[number], uniforms: GPUBuffer): GPUBindGroup {
    // A bind group that was remembered would keep the application's buffer alive.
    if (dispatch.bindings.some(({ buffer }) => !buffer.fault)) {
      return this.#create(dispatch, uniforms);
    }
    let key = `${serialOf(dispatch.pipeline)}`;
    for (const { buffer, offset, bytes } of dispatch.bindings) {
      key += ` ${serialOf(buffer)},${offset},${bytes}`;
    }
    const group = this.#recent.get(key) ?? this.#older.get(key) ?? this.#create(dispatch, uniforms);
    if (this.#recent.size >= GENERATION_SIZE)
      [this.#older, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(key, group);
    return group;
  }

  #create({ pipeline, bindings, uniforms }: Dispatches[number], buffer: GPUBuffer): GPUBindGroup {
    const resources = bindings.map(({ buffer, offset, bytes }) => ({
      buffer: buffer.gpuBuffer,
      offset,
      size: bytes,
    }));
    if (uniforms.length > 0) resources.push({ buffer, offset: 0, size: UNIFORM_BYTES });
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return this.device.createBindGroup({ layout: pipeline.layout, entries });
  }
}
