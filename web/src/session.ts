import { pageService } from "./bridge.js";
import { cancellable } from "./cancellation.js";
import { checkedSeed, checkedSize } from "./checks.js";
import type { DeviceInfo } from "./devices/gpu.js";
import type { Id } from "./devices/numbered.js";
import type { Device } from "./devices/open.js";
import type { Declaration, Value } from "./engine.js";
import { TilewrightError } from "./error.js";
import { partOf } from "./files.js";
import { Handle } from "./handle.js";
import type { FileSource, RunOptions, SessionOptions, TuneOptions } from "./options.js";
import type { KernelTime, ShaderText, Tuning } from "./reports.js";
import { Tensor } from "./tensor.js";
import { TYPES, type Type } from "./types.js";
import { fill, skipsEngine, toTensor, toValue } from "./values.js";

/** An input or output as the model declares it. A size that may vary is given by its name. */
export interface ValueMetadata {
  readonly name: string;
  readonly isTensor: true;
  /** It is undefined for the rare output whose type the model leaves out. */
  readonly type: Type;
  readonly shape: readonly (number | string)[];
}

export type Feeds = Readonly<Record<string, Tensor>>;

/** The outputs that are wanted. One that is given a tensor is copied into it. */
export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

type Opened = { inputs: Declaration[]; outputs: Declaration[] };

/** A model on a GPU. Runs may overlap. */
export class InferenceSession {
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly device: DeviceInfo;
  readonly #device: Device;
  readonly #keptOnGpu: readonly string[];
  readonly #handle: Handle;

  /** Reads and checks an ONNX model. Its shaders are compiled by `prepare`, or by the first run. */
  static create(model: FileSource, options?: SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  static async create(model: FileSource, ...rest: unknown[]): Promise<InferenceSession> {
    const [offset, length] = rest.filter((argument) => typeof argument === "number");
    const options = (rest.find((argument) => typeof argument === "object") ?? {}) as SessionOptions;
    const source = offset === undefined ? model : partOf(model as ArrayBuffer, offset, length);
    const [handle, opened] = await Handle.open("session", source, options, (engine, opening) =>
      engine("openSession", opening),
    );
    try {
      return new InferenceSession(handle, opened, options);
    } catch (error) {
      await handle.release();
      throw error;
    }
  }

  private constructor(
    handle: Handle,
    { inputs, outputs }: Opened,
    { preferredOutputLocation: location = "cpu" }: SessionOptions,
  ) {
    this.device = handle.device.info;
    this.#device = handle.device;
    this.#handle = handle;
    this.inputMetadata = inputs.map(metadataOf);
    this.outputMetadata = outputs.map(metadataOf);
    this.inputNames = this.inputMetadata.map(({ name }) => name);
    this.outputNames = this.outputMetadata.map(({ name }) => name);
    if (typeof location !== "string") this.#checkOutputs(Object.keys(location));
    this.#keptOnGpu = this.outputNames.filter(
      (name) => (typeof location === "string" ? location : location[name]) === "gpu-buffer",
    );
  }

  /** Runs the model. The inputs that are in the page's memory are copied before this returns. */
  run(feeds: Feeds, options?: RunOptions): Promise<Record<string, Tensor>>;
  run(feeds: Feeds, fetches: Fetches, options?: RunOptions): Promise<Record<string, Tensor>>;
  async run(feeds: Feeds, ...rest: (object | undefined)[]): Promise<Record<string, Tensor>> {
    const [first, second] = rest;
    const fetches = isFetches(first) ? first : this.outputNames;
    const options: RunOptions = (fetches === first ? second : (second ?? first)) ?? {};
    const targets = new Map<string, Tensor | null>(
      Array.isArray(fetches) ? fetches.map((name) => [name, null]) : Object.entries(fetches),
    );
    this.#checkOutputs(targets.keys());
    const staysOnGpu = (name: string) => {
      const target = targets.get(name);
      if (target === null) return this.#keptOnGpu.includes(name);
      return target?.location !== "cpu" || skipsEngine(target, this.#device);
    };
    const deviceOutputs = this.outputNames.filter(staysOnGpu);
    const settings = { deviceOutputs, seed: checkedSeed(options.seed) };
    const values = await this.#feeding(feeds, (inputs) =>
      cancellable(this.#device.engine, options, (ticket) =>
        this.#device.engine("run", this.#handle.id, inputs, settings, ticket),
      ),
    );

    const outputs = new Map(values.map((value) => [value.name, toTensor(value, this.#device)]));
    try {
      const results = Array.from(targets, async ([name, target]) => {
        const output = outputs.get(name) as Tensor;
        if (target) await fill(name, target, output, this.#device);
        else outputs.delete(name);
        return [name, target ?? output];
      });
      await Promise.allSettled(results);
      return Object.fromEntries(await Promise.all(results));
    } finally {
      for (const unwanted of outputs.values()) unwanted.dispose();
    }
  }

  /**
   * Plans and compiles for inputs of these shapes, so that their first run is quick. An input whose
   * shape the model fixes may be left out.
   */
  async prepare(shapes: Readonly<Record<string, readonly number[]>> = {}): Promise<void> {
    Object.values(shapes).forEach(checkedSize);
    const named = Object.entries(shapes).map(([name, shape]) => ({ name, shape: [...shape] }));
    await this.#device.engine("prepare", this.#handle.id, named);
  }

  /** Runs the model with its dispatches timed one at a time. */
  profile(feeds: Feeds): Promise<KernelTime[]> {
    return this.#feeding(feeds, (inputs) =>
      this.#device.engine("profile", this.#handle.id, inputs),
    );
  }

  /**
   * Times schedules for the model's products and attentions, at the sizes of these inputs. This
   * session stays as it is: give the result to the next one.
   */
  async tune(feeds: Feeds, { seconds = 20, signal }: TuneOptions = {}): Promise<Tuning> {
    if (!(typeof seconds === "number" && seconds > 0)) {
      throw new TilewrightError("invalid_input", `seconds must be positive, not ${seconds}`);
    }
    if (!this.device.gpuDevice?.features.has("timestamp-query")) {
      throw new TilewrightError("unsupported", 'tuning needs WebGPU, with "timestamp-query"');
    }
    const { engine } = this.#device;
    return this.#feeding(feeds, (inputs) =>
      cancellable(engine, { signal }, (ticket) =>
        engine("tune", this.#handle.id, inputs, seconds, ticket),
      ),
    );
  }

  /** Accepted for onnxruntime-web's sake, as `endProfiling` is. `profile` gives the times. */
  startProfiling(): void {}
  endProfiling(): void {}

  /** The shaders of everything that has been planned so far. */
  async shaders(): Promise<ShaderText[]> {
    return this.#device.engine("shaders", this.#handle.id);
  }

  /** Frees the model's memory once its runs have ended. Outputs on the GPU stay valid. */
  release(): Promise<void> {
    return this.#handle.release();
  }

  async #feeding<T>(feeds: Feeds, work: (inputs: Value<Id>[]) => Promise<T>): Promise<T> {
    if (typeof feeds !== "object" || !feeds || Array.isArray(feeds) || feeds instanceof Tensor) {
      throw new TilewrightError("invalid_input", "the inputs must be an object of named tensors");
    }
    const inputs: Value<Id>[] = [];
    try {
      for (const [name, tensor] of Object.entries(feeds)) {
        inputs.push(toValue(name, tensor, this.#device));
      }
      // The caller's buffers are registered weakly, so they are held here until the run ends.
      const lent = inputs.map(({ buffer }) => buffer && pageService.buffer(buffer));
      return await work(inputs).finally(() => lent);
    } finally {
      for (const { staged } of inputs) if (staged) pageService.destroy(staged);
    }
  }

  #checkOutputs(names: Iterable<string>): void {
    for (const name of names) {
      if (this.outputNames.includes(name)) continue;
      const known = this.outputNames.map((each) => `"${each}"`).join(", ");
      throw new TilewrightError(
        "invalid_input",
        `the model has no output "${name}"; its outputs are: ${known}`,
      );
    }
  }
}

/** Tells fetches from run options: no option's value is null or a tensor. */
function isFetches(argument: object | undefined): argument is Fetches {
  if (argument && typeof argument !== "object") {
    throw new TilewrightError(
      "invalid_input",
      "what follows the inputs must be an array or an object",
    );
  }
  if (Array.isArray(argument)) return true;
  return Object.values(argument ?? {}).some((value) => value === null || value?.dims);
}

function metadataOf({ name, dtype, shape }: Declaration): ValueMetadata {
  return { name, isTensor: true, type: TYPES[dtype as number], shape };
}

/** The names that onnxruntime-web gives these types. */
export declare namespace InferenceSession {
  type SessionOptions = import("./options.js").SessionOptions;
  type RunOptions = import("./options.js").RunOptions;
  type FeedsType = Feeds;
  type FetchesType = Fetches;
  type ReturnType = Record<string, Tensor>;
  type OnnxValueMapType = Feeds;
  type NullableOnnxValueMapType = Readonly<Record<string, Tensor | null>>;
  type ValueMetadata = import("./session.js").ValueMetadata;
  type TensorValueMetadata = ValueMetadata;
  type ExecutionProviderConfig = import("./options.js").ExecutionProvider;
  type ExecutionProviderName = string;
  type ExecutionProviderOption = Exclude<ExecutionProviderConfig, string>;
  type WebGpuExecutionProviderOption = ExecutionProviderOption;
  type WebGLExecutionProviderOption = ExecutionProviderOption;
  type WebAssemblyExecutionProviderOption = ExecutionProviderOption;
  type WebNNExecutionProviderOption = ExecutionProviderOption;
  type CpuExecutionProviderOption = ExecutionProviderOption;
}
