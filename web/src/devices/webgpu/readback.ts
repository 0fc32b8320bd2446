import { aligned } from "../gpu.js";
import { Copier } from "./copier.js";
import { StagingPool, touchedArray } from "./staging.js";

export interface Span {
  gpuBuffer: GPUBuffer;
  offset: number;
  bytes: number;
  into?: Uint8Array;
}

/** A download goes in parts of this size, so that the page copies one while the GPU sends the next. */
const PART_BYTES = 8 << 20;

/** `bytes` from `start` of one of the spans, which lie at `place` in their part. */
interface Piece {
  span: number;
  start: number;
  bytes: number;
  place: number;
}

function inParts(spans: Span[]): Piece[][] {
  const parts: Piece[][] = [];
  let place = PART_BYTES;
  for (const [span, { bytes: length }] of spans.entries()) {
    for (let start = 0; start < length; ) {
      if (place === PART_BYTES) [parts[parts.length], place] = [[], 0];
      const bytes = Math.min(length - start, PART_BYTES - place);
      parts[parts.length - 1].push({ span, start, bytes, place });
      start += bytes;
      place += aligned(bytes, 4);
    }
  }
  return parts;
}

/** Copies parts of buffers to the page. */
export class Readback {
  readonly #copier: Copier;
  readonly #pool: StagingPool;

  constructor(private readonly device: GPUDevice) {
    this.#copier = new Copier(device);
    this.#pool = new StagingPool(device, GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST);
  }

  /** Submits the encoder's commands, followed by the copies. */
  async submit(encoder: GPUCommandEncoder, spans: Span[]): Promise<Uint8Array[]> {
    const { device } = this;
    const sources = spans.map(({ gpuBuffer, offset, bytes }) =>
      gpuBuffer.usage & GPUBufferUsage.COPY_SRC
        ? gpuBuffer
        : this.#copier.copy(encoder, gpuBuffer, offset + aligned(bytes, 4)),
    );
    let arrays: Uint8Array[] = [];
    const copying = inParts(spans).map(async (pieces, part) => {
      const last = pieces[pieces.length - 1];
      const length = last.place + aligned(last.bytes, 4);
      const staging = this.#pool.take(length);
      const copies = part === 0 ? encoder : device.createCommandEncoder();
      for (const { span, start, bytes, place } of pieces) {
        const offset = spans[span].offset + start;
        copies.copyBufferToBuffer(sources[span], offset, staging, place, aligned(bytes, 4));
      }
      device.queue.submit([copies.finish()]);
      await staging.mapAsync(GPUMapMode.READ, 0, length);
      const mapped = staging.getMappedRange(0, length);
      for (const { span, start, bytes, place } of pieces) {
        arrays[span].set(new Uint8Array(mapped, place, bytes), start);
      }
      staging.unmap();
      this.#pool.give(staging);
    });
    if (copying.length === 0) {
      device.queue.submit([encoder.finish()]);
      copying.push(device.queue.onSubmittedWorkDone());
    }
    for (const [i, source] of sources.entries()) {
      if (source !== spans[i].gpuBuffer) source.destroy();
    }
    // The arrays are made while the GPU works. A browser sends it the commands in a microtask.
    const making = Promise.resolve().then(() => {
      arrays = spans.map(({ bytes, into }) => into ?? touchedArray(bytes));
    });
    await Promise.all([making, ...copying]);
    return arrays;
  }
}
