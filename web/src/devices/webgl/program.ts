// A pipeline as a fragment shader, and a dispatch as a draw that covers its result.
import { TilewrightError } from "../../error.js";
import type { Dispatch, Resource, Shader } from "../gpu.js";
import type { RenderTargets } from "./targets.js";
import type { Texture } from "./texture.js";
import { cover, startLinking } from "./triangle.js";

export class Program implements Resource {
  readonly handle: WebGLProgram;
  readonly #stages: WebGLShader[];
  /** Which binding it writes. */
  readonly #result: number;
  #sizes: WebGLUniformLocation | null = null;
  #firstFragment: WebGLUniformLocation | null = null;
  #rowLayouts: WebGLUniformLocation | null = null;

  /** Starts compiling. */
  constructor(
    private readonly gl: WebGL2RenderingContext,
    private readonly shader: Shader,
    private readonly targets: RenderTargets,
  ) {
    this.handle = gl.createProgram();
    this.#result = shader.writes.indexOf(true);
    this.#stages = startLinking(gl, this.handle, shader.source);
  }

  /** Waits for the compiler, and throws if the shader did not compile. */
  finish(): void {
    const { gl, handle } = this;
    if (!gl.getProgramParameter(handle, gl.LINK_STATUS)) {
      const logs = [
        ...this.#stages.map((s) => gl.getShaderInfoLog(s)),
        gl.getProgramInfoLog(handle),
      ];
      throw new TilewrightError(
        "internal",
        `internal error: shader ${this.shader.name} does not compile: ${logs.join("")}`,
      );
    }
    this.#sizes = gl.getUniformLocation(handle, "sizes");
    this.#firstFragment = gl.getUniformLocation(handle, "first_fragment");
    this.#rowLayouts = gl.getUniformLocation(handle, "row_layouts");
    gl.useProgram(handle);
    for (const i of this.shader.writes.keys()) {
      gl.uniform1i(gl.getUniformLocation(handle, `buffer${i}`), i);
    }
  }

  draw(dispatch: Dispatch<Texture, Program>): void {
    const fragments = dispatch.groupsX * dispatch.groupsY;
    if (fragments === 0) return;
    const result = dispatch.bindings[this.#result].buffer;
    const { renderTargets } = this.shader;
    if (renderTargets > 1) {
      this.targets.fill(result, renderTargets, fragments, this.#shade.bind(this, dispatch));
      return;
    }
    result.bindAsTarget();
    cover(this.gl, fragments, result.width);
    this.#shade(dispatch, result.width, 0);
  }

  destroy(): void {
    this.gl.deleteProgram(this.handle);
    for (const stage of this.#stages) this.gl.deleteShader(stage);
  }

  /** Draws into the framebuffer that is bound, whose rows have `width` texels. */
  #shade({ bindings, uniforms }: Dispatch<Texture, Program>, width: number, firstFragment: number) {
    const { gl } = this;
    const rowLayouts = bindings.flatMap(({ buffer }, i) => {
      if (i !== this.#result) buffer.bindForReading(i);
      const row = i === this.#result ? width : buffer.width;
      return [row - 1, Math.log2(row)];
    });
    gl.useProgram(this.handle);
    gl.uniform1i(this.#firstFragment, firstFragment);
    gl.uniform2iv(this.#rowLayouts, rowLayouts);
    if (uniforms.length > 0) gl.uniform1iv(this.#sizes, uniforms);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}
