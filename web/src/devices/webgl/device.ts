// The WebGL2 back end: its parts, put together.
import { outOfGpuMemory, TilewrightError } from "../../error.js";
import { until } from "../../pause.js";
import type { DeviceFacts, Dispatch, Gpu, Job, Outcome, Resource, Shader, Timing } from "../gpu.js";
import { Program } from "./program.js";
import { RenderTargets } from "./targets.js";
import { Texture } from "./texture.js";

interface Draws extends Resource {
  dispatches: Dispatch<Texture, Program>[];
  timed: boolean;
}

function createContext(powerPreference?: WebGLPowerPreference): WebGL2RenderingContext {
  const attributes = { antialias: false, depth: false, powerPreference };
  // Some browsers have WebGL2 only on a <canvas>, which only a page can make.
  const gl =
    (globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1).getContext("webgl2", attributes)) ??
    globalThis.document?.createElement("canvas").getContext("webgl2", attributes);
  if (gl) return gl as WebGL2RenderingContext;
  const where = "WorkerGlobalScope" in globalThis ? " in this worker; the page may have it" : "";
  throw new TilewrightError("no_device", `there is no WebGL2${where}`);
}

export class WebGl implements Gpu<Texture, Program, Draws> {
  readonly info;
  readonly facts: DeviceFacts;
  readonly #gl: WebGL2RenderingContext;
  readonly #largestSide: number;
  readonly #targets: RenderTargets;
  /** The last errors that were found. They may be those of any job that was then under way. */
  #errors: GLenum[] = [];

  constructor(powerPreference?: WebGLPowerPreference) {
    const gl = createContext(powerPreference);
    this.#gl = gl;
    this.#targets = new RenderTargets(gl);
    const unmasked = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
    const name: string = gl.getParameter(unmasked ?? gl.RENDERER);
    this.info = { backend: "webgl" as const, name };

    const sides = [gl.getParameter(gl.MAX_TEXTURE_SIZE), ...gl.getParameter(gl.MAX_VIEWPORT_DIMS)];
    this.#largestSide = 2 ** Math.floor(Math.log2(Math.min(...sides)));
    this.facts = {
      vendor: gl.getParameter(gl.VENDOR),
      limits: {
        bindings: gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS),
        textureSide: this.#largestSide,
        renderTargets: gl.getParameter(gl.MAX_DRAW_BUFFERS),
      },
    };
  }

  get lost(): boolean {
    return this.#gl.isContextLost();
  }

  allocate(bytes: number): Texture {
    return new Texture(this.#gl, bytes, this.#largestSide);
  }

  /** Asking about a program blocks until it is linked, so nothing is asked before then. */
  async compile(shader: Shader): Promise<Program> {
    const gl = this.#gl;
    const parallel = gl.getExtension("KHR_parallel_shader_compile");
    try {
      const program = new Program(gl, shader, this.#targets);
      await this.#finished();
      if (parallel) {
        await until(() => gl.getProgramParameter(program.handle, parallel.COMPLETION_STATUS_KHR));
      }
      program.finish();
      return program;
    } finally {
      this.#checkContext();
    }
  }

  record(dispatches: Dispatch<Texture, Program>[], timing: Timing): Draws {
    return { dispatches, timed: timing === "each", destroy() {} };
  }

  async submit({ uploads, recording, downloads }: Job<Texture, Draws>): Promise<Outcome> {
    this.#checkContext();
    const earlier = this.#errors;
    for (const { to, data } of uploads) to.buffer.upload(to.offset, data);
    const milliseconds: number[] = [];
    for (const [i, dispatch] of (recording?.dispatches ?? []).entries()) {
      // At each power of 2, so that the GPU starts while the rest are being drawn.
      if (i >= 4 && (i & (i - 1)) === 0) this.#gl.flush();
      if (recording?.timed) milliseconds.push(this.#timeOf(dispatch));
      else dispatch.pipeline.draw(dispatch);
    }
    const copies = downloads.map(({ buffer, offset, bytes }) => buffer.download(offset, bytes));
    await this.#finished();
    const outcome = { downloads: copies.map((collect) => collect()), milliseconds };
    this.#checkErrorsSince(earlier);
    return outcome;
  }

  /** Few browsers have WebGL's timer, so this waits for the draw by reading a texel of it. */
  #timeOf(dispatch: Dispatch<Texture, Program>): number {
    const gl = this.#gl;
    if (dispatch.groupsX === 0) return 0;
    const start = performance.now();
    dispatch.pipeline.draw(dispatch);
    gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, new Uint32Array(4));
    return performance.now() - start;
  }

  async #finished(): Promise<void> {
    const gl = this.#gl;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0) as WebGLSync;
    gl.flush();
    await until(() => this.lost || gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED);
    gl.deleteSync(fence);
  }

  #checkContext(): void {
    if (!this.lost) return;
    throw new TilewrightError(
      "device_lost",
      "the WebGL2 context was lost; create the session again",
    );
  }

  #checkErrorsSince(earlier: GLenum[]): void {
    const gl = this.#gl;
    const codes: GLenum[] = [];
    for (let code = gl.getError(); code !== gl.NO_ERROR; code = gl.getError()) codes.push(code);
    this.#checkContext();
    if (codes.length > 0) this.#errors = codes;
    if (this.#errors === earlier) return;
    if (this.#errors.includes(gl.OUT_OF_MEMORY)) throw outOfGpuMemory();
    throw new TilewrightError(
      "internal",
      `internal error: WebGL2 gave error ${this.#errors.join(", ")}`,
    );
  }
}
