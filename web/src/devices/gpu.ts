// What the engine needs of a GPU: src/device/gpu.h, as engine/page_gpu.cpp passes it on.

export interface DeviceInfo {
  readonly backend: "webgpu" | "webgl";
  readonly name: string;
  /** The browser runs shaders on the CPU. */
  readonly software: boolean;
  readonly gpuDevice?: GPUDevice;
}

/**
 * What the browser says of a device, as in src/target/facts.h. The engine decides what to use of it.
 * What is absent is zero or false.
 */
export interface DeviceFacts {
  /** The vendor and the architecture, where the browser tells them apart from the name. */
  vendor: string;
  onMetal?: boolean;
  onDirect3d?: boolean;
  fallbackAdapter?: boolean;
  limits: {
    invocations?: number;
    groups?: number;
    sharedBytes?: number;
    bindings: number;
    bindingBytes?: number;
    bufferBytes?: number;
    offsetAlignment?: number;
    textureSide?: number;
    renderTargets?: number;
  };
  subgroups?: boolean;
  minSubgroupSize?: number;
  maxSubgroupSize?: number;
  canPinSubgroups?: boolean;
  matrices?: MatrixMultiply[];
  float16?: boolean;
  packedDot?: boolean;
}

/** A product of an m×k and a k×n subgroup matrix. */
export interface MatrixMultiply {
  /** Of the operands and of the accumulator, as in "f16:f32". */
  types: string;
  m: number;
  n: number;
  k: number;
}

/** The engine destroys what a Gpu has made once no job can use it. */
export interface Resource {
  destroy(): void;
}

export interface DeviceBuffer extends Resource {
  readonly bytes: number;
  readonly gpuBuffer?: GPUBuffer;
}

/** As in src/shader/shader.h. */
export interface Shader {
  name: string;
  source: string;
  writes: boolean[];
  uniforms: number;
  renderTargets: number;
}

export interface Region<Buffer> {
  buffer: Buffer;
  offset: number;
  bytes: number;
}

export interface Dispatch<Buffer, Pipeline> {
  pipeline: Pipeline;
  bindings: Region<Buffer>[];
  uniforms: number[];
  groupsX: number;
  groupsY: number;
}

/** What a recording measures, in the order of the engine's Timing. */
export const TIMINGS = ["none", "whole", "each"] as const;
export type Timing = (typeof TIMINGS)[number];

/** Uploads, then dispatches, then downloads. An upload's data is gone after the first `await`. */
export interface Job<Buffer, Recording> {
  uploads: { to: Region<Buffer>; data: Uint8Array<ArrayBuffer> }[];
  /** More uploads, from buffers that `stage` has filled. The job uses those up. */
  staged?: { to: Buffer; from: Buffer }[];
  recording: Recording | null;
  /** A device that has `stage` fills `into`, if that is given, rather than a new array. */
  downloads: (Region<Buffer> & { into?: Uint8Array })[];
}

export interface Outcome {
  downloads: Uint8Array[];
  /** One time for the whole recording, or one for each dispatch, as its Timing asks. */
  milliseconds: number[];
}

/**
 * `allocate` and `record` never throw. Their errors fail the first job that uses the result. A job
 * with no downloads may complete while it is still queued, as later jobs run after it anyway.
 */
export interface Gpu<
  Buffer extends DeviceBuffer = DeviceBuffer,
  Pipeline extends Resource = Resource,
  Recording extends Resource = Resource,
> {
  readonly info: Omit<DeviceInfo, "software">;
  readonly facts: DeviceFacts;
  readonly lost: boolean;

  allocate(bytes: number): Buffer;
  /** Copies `data` at once to where a later job can upload it from, if that is the quicker way. */
  stage?(data: Uint8Array): Buffer | undefined;
  compile(shader: Shader): Promise<Pipeline>;
  record(dispatches: Dispatch<Buffer, Pipeline>[], timing: Timing): Recording;
  submit(job: Job<Buffer, Recording>): Promise<Outcome>;
}

export function aligned(bytes: number, unit: number): number {
  return Math.ceil(bytes / unit) * unit;
}

/** `data`, or a copy of it, in whole units that can be read as 32-bit words. */
export function wordsOf(data: Uint8Array<ArrayBuffer>, unit: number): Uint32Array<ArrayBuffer> {
  if (data.byteOffset % 4 === 0 && data.length % unit === 0) {
    return new Uint32Array(data.buffer, data.byteOffset, data.length / 4);
  }
  const padded = new Uint8Array(aligned(data.length, unit));
  padded.set(data);
  return new Uint32Array(padded.buffer);
}
