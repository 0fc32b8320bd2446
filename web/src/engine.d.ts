// What engine/bindings.cpp exports. Emscripten writes engine.js and engine.wasm into dist.
import type { DeviceBuffer, Gpu, Job, Resource, Shader } from "./devices/gpu.js";

export type Failure = { kind: number; message: string } | null;
export type Done<T> = (failure: Failure, result: T) => void;

/** An object in the engine's memory. */
interface Handle {
  delete(): void;
}

export interface Continuation extends Handle {
  resume(failure: Failure, result: unknown): void;
}

/** A Gpu whose slow work ends in a Continuation instead of a promise. */
export interface Driver {
  readonly gpu: Gpu;
  compile(shaders: Shader[], next: Continuation): void;
  submit(job: Job<DeviceBuffer, Resource>, next: Continuation): void;
}

/** A tensor that the engine keeps on the GPU. */
export interface Held extends Handle {
  download(done: Done<Uint8Array<ArrayBuffer>>): void;
}

/** An input or output. Its elements are in `held`, or else in `buffer`, or else in `bytes`. */
export interface Value {
  name: string;
  dtype: number;
  shape: readonly number[];
  held?: Held;
  buffer?: DeviceBuffer;
  bytes?: Uint8Array;
}

export interface Declaration {
  name: string;
  dtype: number;
  shape: (number | string)[];
}

export interface Session extends Handle {
  inputs(): Declaration[];
  outputs(): Declaration[];
  run(
    feeds: Value[],
    settings: { deviceOutputs: string[]; seed?: number; cancelled(): boolean },
    done: Done<Value[]>,
  ): void;
  prepare(shapes: { name: string; shape: readonly number[] }[], done: Done<void>): void;
  profile(
    feeds: Value[],
    done: Done<{ nodes: string[]; kernel: string; milliseconds: number }[]>,
  ): void;
  shaders(): { name: string; source: string }[];
}

export interface Engine {
  openSession(
    driver: Driver,
    model: Uint8Array,
    external: { name: string; bytes: Uint8Array }[],
    settings: {
      f16: boolean;
      f32Nodes: readonly string[];
      narrowF64: boolean;
      dims: { name: string; size: number }[];
    },
    done: Done<Session>,
  ): void;
}

export default function instantiate(options: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    done: (instance: WebAssembly.Instance) => void,
  ): void;
}): Promise<Engine>;
