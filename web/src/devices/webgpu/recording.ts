import type { Resource, Timing } from "../gpu.js";
import { type Bindings, type Dispatches, UNIFORM_BYTES } from "./bindings.js";

/** Once a recording has been timed this often, a short one is timed only once in as many runs. */
const TIMED_RUNS = 64;
const SHORT_MILLISECONDS = 5;

/** WebGPU's command buffers run only once, so this keeps the dispatches and encodes them again. */
export class Recording implements Resource {
  /** How long it took when it was last waited for. */
  milliseconds?: number;
  #waits = 0;
  readonly #uniforms: Int32Array<ArrayBuffer>;

  constructor(
    private readonly bindings: Bindings,
    readonly dispatches: Dispatches,
    readonly timing: Timing,
  ) {
    const stride = UNIFORM_BYTES / 4;
    const used = dispatches.some(({ uniforms }) => uniforms.length > 0);
    this.#uniforms = new Int32Array(used ? dispatches.length * stride : 0);
    for (const [i, { uniforms }] of dispatches.entries()) {
      if (uniforms.length > 0) this.#uniforms.set(uniforms, i * stride);
    }
  }

  /** Whether to time a run that is waited for. Reading timestamps takes the host some time. */
  isDueForTiming(): boolean {
    const isShort = (this.milliseconds ?? Infinity) < SHORT_MILLISECONDS;
    const wait = this.#waits++;
    return this.timing === "whole" && (!isShort || wait < TIMED_RUNS || wait % TIMED_RUNS === 0);
  }

  /** Encodes dispatches `first` up to `end`, and ends the pass. Submit it before any other's. */
  encode(pass: GPUComputePassEncoder, first = 0, end = this.dispatches.length): void {
    const groups = this.bindings.load(this.dispatches, this.#uniforms);
    for (let i = first; i < end; i++) {
      const { pipeline, uniforms, groupsX, groupsY } = this.dispatches[i];
      pass.setPipeline(pipeline.handle);
      if (uniforms.length > 0) pass.setBindGroup(0, groups[i], [i * UNIFORM_BYTES]);
      else pass.setBindGroup(0, groups[i]);
      pass.dispatchWorkgroups(groupsX, groupsY);
    }
    pass.end();
  }

  destroy(): void {}
}
