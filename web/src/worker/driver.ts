// Passes the engine's calls on to a device, which may be in another thread.
import { type Job, type Shader, TIMINGS } from "../devices/gpu.js";
import type { Description, Id, NumberedDevices } from "../devices/numbered.js";
import type { Continuation, Driver } from "../engine.js";
import { CHUNK_BYTES } from "../pause.js";
import type { Peer } from "../peer.js";
import { report, resume } from "./callbacks.js";

/** Enough to keep every core compiling, and few enough that starting them holds up no frame. */
const MOST_COMPILING = 32;

export type Staged = NonNullable<Job<Id, Id>["staged"]>;

let lastId = 0;

export class PeerDriver implements Driver {
  #lastJob = Promise.resolve();
  #staged: Staged = [];

  constructor(
    readonly device: Description,
    private readonly devices: Peer<NumberedDevices>,
  ) {}

  allocate(bytes: number): Id {
    this.devices("allocate", this.device.id, ++lastId, bytes);
    return lastId;
  }

  record(dispatches: Float64Array, timing: number): Id {
    this.devices("record", this.device.id, ++lastId, dispatches, TIMINGS[timing]);
    return lastId;
  }

  destroy(id: Id): void {
    this.devices("destroy", id);
  }

  compile(shaders: Shader[], next: Continuation): void {
    resume(this.#compileAll(shaders), next);
  }

  submit(job: Job<Id, Id>, next: Continuation): void {
    const whole = { ...job, staged: this.#staged.splice(0) };
    const parts = inParts(whole).map((part) => this.devices("submit", this.device.id, part));
    // Jobs complete in order.
    const settled = Promise.allSettled([this.#lastJob, ...parts]);
    const work = settled.then(async () => (await Promise.all(parts)).pop());
    this.#lastJob = resume(work, next);
  }

  /** Moves `data` to the start of a buffer, past the engine's memory. */
  async write(buffer: Id, data: Uint8Array<ArrayBuffer>): Promise<void> {
    const uploads = [{ to: { buffer, offset: 0, bytes: data.length }, data }];
    await this.devices("submit", this.device.id, { uploads, recording: null, downloads: [] });
  }

  /**
   * Calls `work`, whose first job also uploads the inputs that are in `staged` by then. If it submits
   * none at once, they get a job of their own. Returns its result, and the end of that job.
   */
  withStaged<T>(staged: Staged, work: () => T): [T, Promise<unknown>?] {
    this.#staged = staged;
    const result = work();
    if (staged.length === 0) return [result];
    const job = { uploads: [], staged: staged.splice(0), recording: null, downloads: [] };
    return [result, this.devices("submit", this.device.id, job)];
  }

  /** The first `bytes` of a buffer, likewise. */
  async read(buffer: Id, bytes: number): Promise<Uint8Array<ArrayBuffer>> {
    const job = { uploads: [], recording: null, downloads: [{ buffer, offset: 0, bytes }] };
    const { downloads } = await this.devices("submit", this.device.id, job);
    return downloads[0] as Uint8Array<ArrayBuffer>;
  }

  async #compileAll(shaders: Shader[]): Promise<Id[]> {
    const tell = report;
    const ids = shaders.map(() => ++lastId);
    const waiting = shaders.entries();
    const progress = { stage: "compile" as const, done: 0, total: shaders.length };
    const compileNext = async () => {
      for (const [i, shader] of waiting) {
        await this.devices("compile", this.device.id, ids[i], shader);
        tell({ ...progress, done: ++progress.done });
      }
    };
    tell({ ...progress });
    const outcomes = await Promise.allSettled(Array.from({ length: MOST_COMPILING }, compileNext));
    const failure = outcomes.find((outcome) => outcome.status === "rejected");
    if (!failure) return ids;
    for (const id of ids) this.destroy(id);
    throw failure.reason;
  }
}

/**
 * Splits a job so that no part holds up the page for long. Each part uploads a chunk, copied out of
 * the engine's memory, and the last also has the dispatches and downloads.
 */
function inParts(job: Job<Id, Id>): Job<Id, Id>[] {
  const parts: Job<Id, Id>[] = [];
  let uploads: typeof job.uploads = [];
  let bytes = 0;
  for (const { to, data } of job.uploads) {
    for (let start = 0; start < data.length; start += CHUNK_BYTES) {
      if (bytes >= CHUNK_BYTES) {
        parts.push({ uploads, recording: null, downloads: [] });
        [uploads, bytes] = [[], 0];
      }
      const chunk = data.slice(start, start + CHUNK_BYTES);
      uploads.push({ to: { ...to, offset: to.offset + start }, data: chunk });
      bytes += chunk.length;
    }
  }
  return [...parts, { ...job, uploads }];
}
