// What the C++ in engine/ exports. Emscripten writes engine.js and engine.wasm into dist.
import type { Job, Shader } from "./devices/gpu.js";
import type { Description, Id } from "./devices/numbered.js";
import type { KernelTime, ShaderText, Tuning } from "./reports.js";

export type Failure = { kind: number; message: string } | null;
export type Done<T> = (failure: Failure, result: T) => void;

/** An object in the engine's memory. */
interface Handle {
  /** Another handle to the same object, which lives until all are deleted. */
  clone(): this;
  delete(): void;
}

export interface Continuation extends Handle {
  resume(failure: Failure, result: unknown): void;
}

/** A Gpu that goes by numbers, and whose slow work ends in a Continuation. */
export interface Driver {
  readonly device: Description;
  allocate(bytes: number): Id;
  record(dispatches: Float64Array, timing: number): Id;
  destroy(id: Id): void;
  compile(shaders: Shader[], next: Continuation): void;
  submit(job: Job<Id, Id>, next: Continuation): void;
}

/** A tensor that the engine keeps on the GPU. */
export interface Held extends Handle {
  download(done: Done<Uint8Array<ArrayBuffer>>): void;
}

export interface NamedShape {
  name: string;
  shape: readonly number[];
}

/** An input or output. Its elements are in `held`, or else in `buffer`, or else in `bytes`. */
export interface Value<Tensor> extends NamedShape {
  dtype: number;
  held?: Tensor;
  buffer?: Id;
  /** The size of an input's `buffer`. */
  capacity?: number;
  /** In place of an input's `bytes`: where the page has staged them. The engine never sees this. */
  staged?: Id;
  bytes?: Uint8Array<ArrayBuffer>;
}

export interface Declaration {
  name: string;
  /** Absent if the model leaves it out. */
  dtype?: number;
  shape: (number | string)[];
}

export interface RunSettings {
  deviceOutputs: string[];
  seed?: number;
}

export interface Session extends Handle {
  inputs(): Declaration[];
  outputs(): Declaration[];
  /** Room on the device for an input of this type and shape. It answers at once. */
  reserve(feed: Value<Held>, done: Done<Value<Held>>): void;
  run(
    feeds: Value<Held>[],
    settings: RunSettings & { cancelled(): boolean },
    done: Done<Value<Held>[]>,
  ): void;
  prepare(shapes: NamedShape[], done: Done<void>): void;
  profile(feeds: Value<Held>[], done: Done<KernelTime[]>): void;
  tune(
    feeds: Value<Held>[],
    settings: SessionSettings,
    search: { seconds: number; progress(fraction: number): void; cancelled(): boolean },
    done: Done<Tuning>,
  ): void;
  shaders(): ShaderText[];
}

export interface GenerateSettings {
  temperature: number;
  topK: number;
  topP: number;
  promptChunk: number;
  seed?: number;
}

export interface Generator extends Handle {
  next(
    prompt: number[],
    settings: GenerateSettings & { cancelled(): boolean },
    done: Done<number>,
  ): void;
  tokens(): number[];
  fork(): Generator;
  reset(done: Done<void>): void;
}

export interface SessionSettings {
  f16: boolean;
  f32Nodes: readonly string[];
  narrowF64: boolean;
  tuning: string;
  dims: { name: string; size: number }[];
  limits: { trips?: number; plannedTrips?: number; nodes?: number };
  /** It holds for the device, from the first of its sessions that are open. */
  memoryLimit?: number;
}

export interface ExternalFile {
  size: number;
  read(offset: number, into: Uint8Array): Failure;
}

export type Open<T> = (
  driver: Driver,
  model: Uint8Array,
  open: (path: string) => ExternalFile | undefined,
  settings: SessionSettings,
  done: Done<T>,
) => void;

export interface Engine {
  /** Whether the device runs shaders on the CPU. */
  isSoftware(device: Description): boolean;
  openSession: Open<Session>;
  openGenerator: Open<Generator>;
}

export default function instantiate(options: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    done: (instance: WebAssembly.Instance) => void,
  ): void;
}): Promise<Engine>;
