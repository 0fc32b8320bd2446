import { call, driverOf, loadEngine } from "./bridge.js";
import type { DeviceInfo } from "./devices/gpu.js";
import { openGpu } from "./devices/open.js";
import type { Declaration, Session, Value } from "./engine.js";
import { TilewrightError } from "./error.js";
import { read } from "./files.js";
import type { Feeds, Fetches, FileSource, RunOptions, SessionOptions } from "./options.js";
import { checkedSize, Tensor } from "./tensor.js";
import { TYPES, type Type } from "./types.js";
import { fill, toTensor, toValue } from "./values.js";

/** An input or output as the model declares it. A size that may vary is given by its name. */
export interface ValueMetadata {
  readonly name: string;
  readonly isTensor: true;
  readonly type: Type;
  readonly shape: readonly (number | string)[];
}

/** The time of one dispatch. */
export interface KernelTime {
  /** The model's nodes that it computes. */
  nodes: string[];
  /** Its kind, sizes and schedule, in words. */
  kernel: string;
  milliseconds: number;
}

export interface ShaderText {
  name: string;
  source: string;
}

/** A model on a GPU. Runs may overlap. */
export class InferenceSession {
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly #keptOnGpu: readonly string[];
  #session?: Session;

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
    const settings = settingsOf(options);
    const [engine, gpu, bytes, external] = await Promise.all([
      loadEngine(),
      openGpu(options.executionProviders),
      read(model).then((all) => all.subarray(offset).subarray(0, length)),
      Promise.all((options.externalData ?? []).map(readExternal)),
    ]);
    const session = await call<Session>((done) =>
      engine.openSession(driverOf(gpu), bytes, external, settings, done),
    );
    try {
      return new InferenceSession(session, gpu.info, options);
    } catch (error) {
      session.delete();
      throw error;
    }
  }

  private constructor(
    session: unknown,
    readonly device: DeviceInfo,
    { preferredOutputLocation: location = "cpu" }: SessionOptions,
  ) {
    this.#session = session as Session;
    this.inputMetadata = this.#session.inputs().map(metadataOf);
    this.outputMetadata = this.#session.outputs().map(metadataOf);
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
    const [fetches, options = {}] = (isFetches(rest[0]) ? rest : [this.outputNames, ...rest]) as [
      Fetches,
      RunOptions?,
    ];
    const targets = new Map<string, Tensor | null>(
      Array.isArray(fetches) ? fetches.map((name) => [name, null]) : Object.entries(fetches),
    );
    this.#checkOutputs(targets.keys());
    const staysOnGpu = (name: string) => {
      const target = targets.get(name);
      if (target === null) return this.#keptOnGpu.includes(name);
      return target?.location !== "cpu";
    };
    const settings = {
      deviceOutputs: this.outputNames.filter(staysOnGpu),
      seed: options.seed,
      cancelled: () => Boolean(options.terminate || options.signal?.aborted),
    };
    const values = await call<Value[]>((done) =>
      this.#open.run(this.#valuesOf(feeds), settings, done),
    );

    const outputs = new Map(values.map((value) => [value.name, toTensor(value, this.device)]));
    try {
      const results = Array.from(targets, ([name, target]) => {
        const output = outputs.get(name) as Tensor;
        if (target) fill(name, target, output, this.device);
        else outputs.delete(name);
        return [name, target ?? output];
      });
      return Object.fromEntries(results);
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
    const named = Object.entries(shapes).map(([name, shape]) => ({ name, shape }));
    await call<void>((done) => this.#open.prepare(named, done));
  }

  /** Runs the model with its dispatches timed one at a time. */
  profile(feeds: Feeds): Promise<KernelTime[]> {
    return call((done) => this.#open.profile(this.#valuesOf(feeds), done));
  }

  /** The shaders of everything that has been planned so far. */
  shaders(): ShaderText[] {
    return this.#open.shaders();
  }

  /** Frees the model's memory once its runs have ended. Outputs on the GPU stay valid. */
  async release(): Promise<void> {
    this.#session?.delete();
    this.#session = undefined;
  }

  get #open(): Session {
    if (!this.#session) throw new TilewrightError("invalid_input", "the session was released");
    return this.#session;
  }

  #valuesOf(feeds: Feeds): Value[] {
    if (typeof feeds !== "object" || !feeds || Array.isArray(feeds) || feeds instanceof Tensor) {
      throw new TilewrightError("invalid_input", "the inputs must be an object of named tensors");
    }
    return Object.entries(feeds).map(([name, tensor]) => toValue(name, tensor, this.device));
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

/** As opposed to options, none of which is null or a tensor. */
function isFetches(argument: object | undefined): boolean {
  if (Array.isArray(argument)) return true;
  return Object.values(argument ?? {}).some((value) => value === null || value?.dims);
}

function metadataOf({ name, dtype, shape }: Declaration): ValueMetadata {
  return { name, isTensor: true, type: TYPES[dtype], shape };
}

async function readExternal(file: NonNullable<SessionOptions["externalData"]>[number]) {
  const { path, data } = typeof file === "string" ? { path: file, data: file } : file;
  return { name: path.replace(/^\.\//, ""), bytes: await read(data) };
}

function settingsOf(options: SessionOptions) {
  const { precision = "f32", f32Nodes = [], freeDimensionOverrides: dims = {} } = options;
  if (precision !== "f32" && precision !== "f16") {
    throw new TilewrightError("invalid_input", `the precision is f32 or f16, not ${precision}`);
  }
  checkedSize(Object.values(dims));
  return {
    f16: precision === "f16",
    f32Nodes: f32Nodes.map(String),
    narrowF64: Boolean(options.narrowF64),
    dims: Object.entries(dims).map(([name, size]) => ({ name, size })),
  };
}

/** The names that onnxruntime-web gives these types. */
export declare namespace InferenceSession {
  type SessionOptions = import("./options.js").SessionOptions;
  type RunOptions = import("./options.js").RunOptions;
  type FeedsType = Feeds;
  type FetchesType = Fetches;
  type ReturnType = Record<string, Tensor>;
  type OnnxValueMapType = Feeds;
}
