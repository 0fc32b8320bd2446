// The WebGPU back end: its parts, put together.
import { outOfGpuMemory, TilewrightError } from "../../error.js";
import { settledWithin } from "../../pause.js";
import { type Gpu, type Job, type Outcome, type Shader, type Timing, wordsOf } from "../gpu.js";
import { factsOf, infoOf } from "./adapter.js";
import { Backlog } from "./backlog.js";
import { Bindings, type Dispatches, type StorageBuffer } from "./bindings.js";
import { compile, type Pipeline } from "./pipeline.js";
import { Readback, type Span } from "./readback.js";
import { Recording } from "./recording.js";
import { MOST_STAGED_BYTES, StagingPool, stage } from "./staging.js";
import { millisecondsIn, Stopwatch, timeEach } from "./timing.js";

/** How long a browser may take to report the loss of a device. */
const LOSS_MILLISECONDS = 5000;

/** The dispatches in the first part of a recording. Each later part has twice as many. */
const FIRST_PART = 8;

export class WebGpu implements Gpu<StorageBuffer, Pipeline, Recording> {
  readonly info;
  readonly facts;
  readonly #readback;
  readonly #uploads;
  readonly #bindings;
  readonly #backlog = new Backlog();
  readonly #stopwatch?: Stopwatch;
  #loss?: string;

  constructor(private readonly device: GPUDevice) {
    this.info = infoOf(device);
    this.facts = factsOf(device);
    this.#readback = new Readback(device);
    this.#uploads = new StagingPool(device, GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC);
    this.#bindings = new Bindings(device);
    if (device.features.has("timestamp-query")) this.#stopwatch = new Stopwatch(device, 1);
    device.lost.then(({ message, reason }) => {
      this.#loss = message || reason;
    });
  }

  get lost(): boolean {
    return this.#loss !== undefined;
  }

  allocate(bytes: number): StorageBuffer {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    this.device.pushErrorScope("out-of-memory");
    const gpuBuffer = this.device.createBuffer({ size: bytes, usage });
    const fault = this.#popErrorScope();
    return { bytes, gpuBuffer, fault, destroy: () => gpuBuffer.destroy() };
  }

  stage(data: Uint8Array): StorageBuffer | undefined {
    if (data.length > MOST_STAGED_BYTES) return undefined;
    let staged: StorageBuffer | undefined;
    this.device.pushErrorScope("out-of-memory");
    try {
      staged = stage(this.#uploads, data);
    } catch {
      // There is no memory to map, or the device is lost. The run will tell.
    }
    const fault = this.#popErrorScope();
    return staged && { ...staged, fault };
  }

  compile(shader: Shader): Promise<Pipeline> {
    return this.#checked([], () => compile(this.device, shader));
  }

  record(dispatches: Dispatches, timing: Timing): Recording {
    return new Recording(this.#bindings, dispatches, timing);
  }

  submit(job: Job<StorageBuffer, Recording>): Promise<Outcome> {
    return this.#checked(buffersOf(job), () => this.#run(job));
  }

  async #run(job: Job<StorageBuffer, Recording>): Promise<Outcome> {
    const { uploads, staged = [] } = job;
    for (const { to, data } of uploads) {
      this.device.queue.writeBuffer(to.buffer.gpuBuffer, to.offset, wordsOf(data, 4));
    }
    const encoder = this.device.createCommandEncoder();
    for (const { to, from } of staged) {
      encoder.copyBufferToBuffer(from.gpuBuffer, 0, to.gpuBuffer, 0, from.bytes);
    }
    const outcome = this.#dispatch(job, encoder);
    for (const { from } of staged) from.destroy();
    return outcome;
  }

  /** Submits the encoder's commands, and then the rest of the job, before it first waits. */
  async #dispatch(job: Job<StorageBuffer, Recording>, encoder: GPUCommandEncoder) {
    const { device } = this;
    const { recording } = job;
    const lastTime = recording?.milliseconds ? [recording.milliseconds] : [];
    if (!this.#backlog.mustWaitFor(job)) {
      device.queue.submit([this.#encode(recording, encoder).finish()]);
      return { downloads: [], milliseconds: lastTime };
    }
    const spans = job.downloads.map((region) => ({
      ...region,
      gpuBuffer: region.buffer.gpuBuffer,
    }));
    if (recording?.timing === "each") {
      device.queue.submit([encoder.finish()]);
      const times = timeEach(device, recording, this.#readback);
      const copies = this.#readback.submit(device.createCommandEncoder(), spans);
      const [downloads, milliseconds] = await Promise.all([copies, times]);
      return { downloads, milliseconds };
    }
    if (recording?.isDueForTiming()) return this.#timeWhole(recording, encoder, spans);
    const downloads = await this.#readback.submit(this.#encode(recording, encoder), spans);
    return { downloads, milliseconds: lastTime };
  }

  /**
   * Submits a recording in parts, so that the GPU works on one while the next is being encoded and
   * checked. The first goes into `encoder`. Returns that of the last, for the caller to submit.
   */
  #encode(recording: Recording | null, encoder: GPUCommandEncoder, stopwatch?: Stopwatch) {
    const count = recording?.dispatches.length ?? 0;
    for (let first = 0, length = FIRST_PART; ; first += length, length *= 2) {
      const isLast = first + 1.5 * length >= count;
      const timestampWrites = stopwatch?.writes(0, first === 0, isLast);
      const end = isLast ? count : first + length;
      recording?.encode(encoder.beginComputePass({ timestampWrites }), first, end);
      if (isLast) return encoder;
      this.device.queue.submit([encoder.finish()]);
      encoder = this.device.createCommandEncoder();
    }
  }

  /** The page's clock is the second choice, as it also counts the browser's delay in reporting. */
  async #timeWhole(recording: Recording, first: GPUCommandEncoder, spans: Span[]) {
    const stopwatch = this.#stopwatch;
    const start = performance.now();
    const last = this.#encode(recording, first, stopwatch);
    if (stopwatch) spans.push(stopwatch.resolve(last));
    const downloads = await this.#readback.submit(last, spans);
    const [measured] = stopwatch ? millisecondsIn(downloads.pop() as Uint8Array) : [];
    recording.milliseconds = Math.min(measured || Infinity, performance.now() - start);
    return { downloads, milliseconds: [recording.milliseconds] };
  }

  /** Fails with the root cause of whatever goes wrong in `work`, which uses `buffers`. */
  async #checked<T>(buffers: Iterable<StorageBuffer>, work: () => Promise<T>): Promise<T> {
    this.device.pushErrorScope("validation");
    this.device.pushErrorScope("out-of-memory");
    const working = work();
    const scopes = [this.#popErrorScope(), this.#popErrorScope()];
    const [outcome] = await Promise.allSettled([working]);
    const [exhausted, invalid] = await Promise.all(scopes);

    // A mapping fails before the browser says that the device is lost. Until it has said so, a new
    // session would get this device again.
    const isUnexplained = outcome.status === "rejected" && !exhausted && !invalid;
    if (isUnexplained && !(outcome.reason instanceof TilewrightError)) {
      await settledWithin(this.device.lost, LOSS_MILLISECONDS);
    }
    if (this.lost) {
      throw new TilewrightError(
        "device_lost",
        `the WebGPU device was lost (${this.#loss}); create the session again`,
      );
    }
    const faults = invalid ? await Promise.all(Array.from(buffers, ({ fault }) => fault)) : [];
    if (exhausted || faults.some(Boolean)) throw outOfGpuMemory();
    if (outcome.status === "rejected" && (!invalid || outcome.reason instanceof TilewrightError)) {
      throw outcome.reason;
    }
    if (invalid) {
      const borrowed = faults.includes(undefined);
      throw new TilewrightError(
        borrowed ? "invalid_input" : "internal",
        `WebGPU refused the work: ${invalid.message}`,
      );
    }
    return working;
  }

  #popErrorScope(): Promise<GPUError | null> {
    return this.device.popErrorScope().catch(() => null);
  }
}

function* buffersOf({ uploads, staged = [], recording, downloads }: Job<StorageBuffer, Recording>) {
  for (const { to } of uploads) yield to.buffer;
  for (const { to, from } of staged) yield* [to, from];
  for (const { bindings } of recording?.dispatches ?? [])
    yield* bindings.map((each) => each.buffer);
  for (const { buffer } of downloads) yield buffer;
}
