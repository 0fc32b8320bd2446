// Pipelines, and lists of dispatches over them.
import { messageOf, TilewrightError } from "../../error.js";
import type { DeviceBuffer, Dispatch, Resource, Shader } from "../gpu.js";

export interface StorageBuffer extends DeviceBuffer {
  readonly gpuBuffer: GPUBuffer;
  /** Why it could not be allocated. */
  readonly fault?: Promise<GPUError | null>;
}

export interface Pipeline extends Resource {
  readonly handle: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

/** Each dispatch has this much of a recording's uniform buffer: WebGPU's default alignment. */
const UNIFORM_BYTES = 256;

export async function compile(device: GPUDevice, shader: Shader): Promise<Pipeline> {
  // The layout is spelled out because a shader may leave a binding unused.
  const types = shader.writes.map<GPUBufferBindingType>((written) =>
    written ? "storage" : "read-only-storage",
  );
  if (shader.uniforms > 0) types.push("uniform");
  const visibility = GPUShaderStage.COMPUTE;
  const layout = device.createBindGroupLayout({
    entries: types.map((type, binding) => ({ binding, visibility, buffer: { type } })),
  });
  const module = device.createShaderModule({ label: shader.name, code: shader.source });
  try {
    const handle = await device.createComputePipelineAsync({
      label: shader.name,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module, entryPoint: "main" },
    });
    return { handle, layout, destroy() {} };
  } catch (error) {
    const { messages } = await module.getCompilationInfo();
    const lines = messages.map(({ lineNum, message }) => `line ${lineNum}: ${message}`);
    const reason = lines.join("\n") || messageOf(error);
    throw new TilewrightError(
      "internal",
      `internal error: shader ${shader.name} does not compile: ${reason}`,
    );
  }
}

/** WebGPU's command buffers run only once, so this keeps the bind groups and encodes them again. */
export class Recording implements Resource {
  #uniforms?: GPUBuffer;
  #bindGroups?: GPUBindGroup[];

  constructor(
    private readonly device: GPUDevice,
    readonly dispatches: Dispatch<StorageBuffer, Pipeline>[],
    readonly timed: boolean,
  ) {}

  /** Encodes dispatches `first` up to `end`, and ends the pass. */
  encode(pass: GPUComputePassEncoder, first = 0, end = this.dispatches.length): void {
    this.#bindGroups ??= this.#bind();
    for (let i = first; i < end; i++) {
      const { pipeline, groupsX, groupsY } = this.dispatches[i];
      pass.setPipeline(pipeline.handle);
      pass.setBindGroup(0, this.#bindGroups[i]);
      pass.dispatchWorkgroups(groupsX, groupsY);
    }
    pass.end();
  }

  destroy(): void {
    this.#uniforms?.destroy();
  }

  #bind(): GPUBindGroup[] {
    const size = this.dispatches.length * UNIFORM_BYTES;
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    const buffer = this.device.createBuffer({ size, usage });
    const words = new Int32Array(size / 4);
    const groups = this.dispatches.map(({ pipeline, bindings, uniforms }, i) => {
      const resources = bindings.map(({ buffer, offset, bytes }) => ({
        buffer: buffer.gpuBuffer,
        offset,
        size: bytes,
      }));
      const offset = i * UNIFORM_BYTES;
      words.set(uniforms, offset / 4);
      if (uniforms.length > 0) resources.push({ buffer, offset, size: UNIFORM_BYTES });
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return this.device.createBindGroup({ layout: pipeline.layout, entries });
    });
    this.device.queue.writeBuffer(buffer, 0, words);
    this.#uniforms = buffer;
    return groups;
  }
}
