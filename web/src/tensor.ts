import { checkedSize } from "./checks.js";
import type { Id } from "./devices/numbered.js";
import type { Device } from "./devices/open.js";
import { TilewrightError } from "./error.js";
import {
  type FromImageOptions,
  type ImageOptions,
  type ImageSource,
  readImage,
  writeImage,
} from "./image.js";
import type { DataLocation } from "./options.js";
import { type Data, type DataTypeMap, type Type, toData, typeOf } from "./types.js";

/** Where a tensor's elements are while they are on the GPU. @internal */
export interface Resident {
  gpuBuffer?: GPUBuffer;
  /** Called when `gpuBuffer` is handed out, and so may outlive the tensor. */
  lending?(): void;
  /** For a session's output: the engine's own tensor, and the device that has it. */
  output?: { held: Id; device: Device };
  /** For what `reshape` gave: the tensor whose memory it shares. */
  owner?: Tensor;
  download?(): Promise<Data>;
  dispose?(): void;
}

/** A dense row-major array, in the page's memory or on the GPU. */
export class Tensor<T extends Type = Type> {
  readonly type: T;
  readonly dims: readonly number[];
  readonly size: number;
  // A plain property, so that a tensor still has its elements after `postMessage`.
  private cpuData?: DataTypeMap[T];
  /** @internal */
  resident?: Resident;

  /** Shares a typed array, and copies a plain one. Without `dims`, it has one axis. */
  constructor(
    type: T,
    data: DataTypeMap[T] | ArrayLike<number> | readonly (number | bigint | boolean | string)[],
    dims?: readonly number[],
  );
  constructor(
    data: DataTypeMap[T] | Uint8ClampedArray | readonly (boolean | string)[],
    dims?: readonly number[],
  );
  constructor(...given: unknown[]) {
    const typed = typeof given[0] === "string" ? given : [typeOf(given[0]), ...given];
    const [type, data, dims] = typed as [T, unknown, number[]?];
    this.type = type;
    this.cpuData = toData(type, data) as DataTypeMap[T];
    this.dims = dims ?? [this.cpuData.length];
    this.size = checkedSize(this.dims);
    if (this.size !== this.cpuData.length) {
      throw new TilewrightError(
        "invalid_input",
        `[${this.dims}] has ${this.size} elements, but ${this.cpuData.length} were given`,
      );
    }
  }

  /** A picture, or a video's present frame, as a batch of one. */
  static async fromImage(
    source: ImageSource,
    options: FromImageOptions = {},
  ): Promise<Tensor<"float32"> | Tensor<"uint8">> {
    const { data, dims } = await readImage(source, options);
    return data instanceof Float32Array
      ? new Tensor("float32", data, dims)
      : new Tensor("uint8", data, dims);
  }

  /** The same as the constructor, which shares the array too. */
  static fromPinnedBuffer<T extends Type>(type: T, data: DataTypeMap[T], dims?: readonly number[]) {
    return new Tensor(type, data, dims);
  }

  /**
   * Wraps a buffer of the session's device, with no copy. It must have STORAGE usage, and room for
   * the elements' bytes rounded up to a multiple of 16.
   */
  static fromGpuBuffer<T extends Type = "float32">(
    gpuBuffer: GPUBuffer,
    options: {
      dims: readonly number[];
      dataType?: T;
      download?(): Promise<DataTypeMap[T]>;
      dispose?(): void;
    },
  ): Tensor<T> {
    const { dataType = "float32" as T, dims, download, dispose } = { ...options };
    return Tensor.onGpu(dataType, dims, { gpuBuffer, download, dispose });
  }

  /** @internal */
  static onGpu<T extends Type>(type: T, dims: readonly number[], resident: Resident): Tensor<T> {
    const empty = new Tensor("uint8", []);
    const fields = { type, dims, size: checkedSize(dims), cpuData: undefined, resident };
    return Object.assign(empty as object, fields) as unknown as Tensor<T>;
  }

  get location(): DataLocation {
    if (this.cpuData) return "cpu";
    if (!this.live) return "none";
    return this.live.gpuBuffer ? "gpu-buffer" : "texture";
  }

  get data(): DataTypeMap[T] {
    return this.cpuData ?? this.refuse("the tensor is on the GPU; await getData() first");
  }

  get gpuBuffer(): GPUBuffer {
    this.live?.lending?.();
    return this.live?.gpuBuffer ?? this.refuse("the tensor is not in a WebGPU buffer");
  }

  /** The elements, fetched from the GPU if need be. `releaseData` then frees them there. */
  async getData(releaseData = false): Promise<DataTypeMap[T]> {
    if (this.cpuData) return this.cpuData;
    const download =
      this.live?.download ?? this.refuse("the tensor's buffer was given no download function");
    const data = (await download()) as DataTypeMap[T];
    if (this.resident) this.cpuData = data;
    if (releaseData) this.leaveGpu();
    return data;
  }

  /** The same elements in another shape. On the GPU they last only as long as this tensor's do. */
  reshape(dims: readonly number[]): Tensor<T> {
    if (this.cpuData || !this.live) return new Tensor(this.type, this.data, dims);
    const size = checkedSize(dims);
    if (size !== this.size)
      this.refuse(`[${dims}] has ${size} elements, but the tensor has ${this.size}`);
    return Tensor.onGpu(this.type, dims, { owner: this, ...this.live, dispose: undefined });
  }

  /** The first picture of a batch. */
  toImageData(options: ImageOptions = {}): ImageData {
    if (this.type.includes("float") && this.data instanceof Uint16Array) {
      throw new TilewrightError(
        "unsupported",
        `this browser cannot make a picture of ${this.type}`,
      );
    }
    return writeImage(this.data, this.dims, this.type.startsWith("float"), options);
  }

  /** The same as a PNG. It needs a page. */
  toDataURL(options: ImageOptions = {}): string {
    const image = this.toImageData(options);
    const { width, height } = image;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas.toDataURL();
  }

  /** Frees the elements. A run that is using them is not disturbed. */
  dispose(): void {
    this.cpuData = undefined;
    this.leaveGpu();
  }

  /** `resident`, unless its owner has freed it. @internal */
  private get live(): Resident | undefined {
    return (this.resident?.owner ?? this).resident && this.resident;
  }

  private leaveGpu(): void {
    this.resident?.dispose?.();
    this.resident = undefined;
  }

  private refuse(reason: string): never {
    const disposed = this.location === "none";
    throw new TilewrightError("invalid_input", disposed ? "the tensor was disposed of" : reason);
  }
}
