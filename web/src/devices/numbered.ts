// A thread's devices and what they have made, under numbers by which another thread can name them.
import type {
  DeviceBuffer,
  DeviceFacts,
  DeviceInfo,
  Dispatch,
  Gpu,
  Job,
  Outcome,
  Region,
  Resource,
  Shader,
  Timing,
} from "./gpu.js";
import { WebGl } from "./webgl/device.js";

/** The engine numbers what it creates, from 1 up. What the page makes or lends is negative. */
export type Id = number;

export function isLent(buffer: Id): boolean {
  return buffer < 0;
}

/** What the engine is told of a Gpu. */
export interface Description extends Pick<DeviceInfo, "backend" | "name"> {
  id: Id;
  /** Whether the page has it, rather than the engine. Each numbers its own devices. */
  inPage: boolean;
  facts: DeviceFacts;
}

export class NumberedDevices {
  readonly #gpus = new Map<Id, Gpu>();
  readonly #resources = new Map<Id, Resource>();
  readonly #lent = new Map<Id, WeakRef<DeviceBuffer>>();
  readonly #collected = new FinalizationRegistry<Id>((id) => this.#lent.delete(id));
  #lastId = 0;
  #webgl?: Description;

  constructor(private readonly inPage: boolean) {}

  add(gpu: Gpu): Description {
    const id = --this.#lastId;
    this.#gpus.set(id, gpu);
    const { backend, name } = gpu.info;
    return { id, inPage: this.inPage, backend, name, facts: gpu.facts };
  }

  /** Returns the same device each time, until its context is lost. */
  openWebGl(powerPreference?: WebGLPowerPreference): Description {
    if (!this.#webgl || this.#gpu(this.#webgl.id).lost) {
      this.#webgl = this.add(new WebGl(powerPreference));
    }
    return this.#webgl;
  }

  /** The number is good for as long as something else holds the buffer. */
  lend(buffer: DeviceBuffer): Id {
    const id = --this.#lastId;
    this.#lent.set(id, new WeakRef(buffer));
    this.#collected.register(buffer, id);
    return id;
  }

  buffer(id: Id): DeviceBuffer {
    return (this.#resources.get(id) ?? this.#lent.get(id)?.deref()) as DeviceBuffer;
  }

  allocate(gpu: Id, id: Id, bytes: number): void {
    this.#resources.set(id, this.#gpu(gpu).allocate(bytes));
  }

  /** The number is good until it is given to `destroy`. */
  stage(gpu: Id, data: Uint8Array): Id | undefined {
    const buffer = this.#gpu(gpu).stage?.(data);
    if (!buffer) return undefined;
    this.#resources.set(--this.#lastId, buffer);
    return this.#lastId;
  }

  async compile(gpu: Id, id: Id, shader: Shader): Promise<void> {
    this.#resources.set(id, await this.#gpu(gpu).compile(shader));
  }

  /** `packed` is as engine/page_gpu.cpp writes it. */
  record(gpu: Id, id: Id, packed: Float64Array, timing: Timing): void {
    let at = 0;
    const next = () => packed[at++];
    const list = <T>(item: () => T) => Array.from({ length: next() }, item);
    const dispatches: Dispatch<DeviceBuffer, Resource>[] = [];
    while (at < packed.length) {
      dispatches.push({
        pipeline: this.#resources.get(next()) as Resource,
        groupsX: next(),
        groupsY: next(),
        bindings: list(() => ({ buffer: this.buffer(next()), offset: next(), bytes: next() })),
        uniforms: list(next),
      });
    }
    this.#resources.set(id, this.#gpu(gpu).record(dispatches, timing));
  }

  submit(gpu: Id, { uploads, staged, recording, downloads }: Job<Id, Id>): Promise<Outcome> {
    return this.#gpu(gpu).submit({
      uploads: uploads.map(({ to, data }) => ({ to: this.#region(to), data })),
      staged: staged?.map(({ to, from }) => ({ to: this.buffer(to), from: this.buffer(from) })),
      recording: recording === null ? null : (this.#resources.get(recording) as Resource),
      downloads: downloads.map(this.#region),
    });
  }

  destroy(id: Id): void {
    this.#resources.get(id)?.destroy();
    this.#resources.delete(id);
  }

  #gpu(id: Id): Gpu {
    return this.#gpus.get(id) as Gpu;
  }

  readonly #region = (region: Region<Id>) => ({ ...region, buffer: this.buffer(region.buffer) });
}
