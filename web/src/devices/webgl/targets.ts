// The textures that a shader with several render targets draws into. A buffer is one texture, so a
// second draw interleaves them into it. See src/shader/shader.h.

import type { Texture } from "./texture.js";
import { cover, startLinking } from "./triangle.js";

const WIDTH = 32;

/** Every device allows a texture this high. A band then ends with a row of any result. */
const HEIGHT = 2048;
const BAND_FRAGMENTS = WIDTH * HEIGHT;

const INTERLEAVING_SHADER = `#version 300 es
precision highp float;
precision highp int;
uniform highp usampler2DArray targets;
uniform int settings[3]; // The number of targets, and the width and first row of the result.
out uvec4 result;
void main() {
  int texel = (int(gl_FragCoord.y) - settings[2]) * settings[1] + int(gl_FragCoord.x);
  int fragment = texel / settings[0];
  result = texelFetch(targets, ivec3(fragment & 31, fragment >> 5, texel % settings[0]), 0);
}`;

interface Layers {
  texture: WebGLTexture;
  framebuffer: WebGLFramebuffer;
}

/** Each part is made at its first use, and lasts as long as the context. */
export class RenderTargets {
  /** By how many there are. */
  readonly #layers = new Map<number, Layers>();
  #program?: WebGLProgram;
  #settings: WebGLUniformLocation | null = null;

  constructor(private readonly gl: WebGL2RenderingContext) {}

  /**
   * Has `result` filled by `fragments` fragments of `count` texels each, a band at a time. `draw` is
   * given the targets' width and the band's first fragment, with those and the viewport set.
   */
  fill(
    result: Texture,
    count: number,
    fragments: number,
    draw: (width: number, first: number) => void,
  ): void {
    const { gl } = this;
    const { texture, framebuffer } = this.#layers.get(count) ?? this.#addLayers(count);
    for (let first = 0; first < fragments; first += BAND_FRAGMENTS) {
      const band = Math.min(fragments - first, BAND_FRAGMENTS);
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      cover(gl, band, WIDTH);
      draw(WIDTH, first);

      const firstRow = (first * count) / result.width;
      result.bindAsTarget();
      cover(gl, band * count, result.width, firstRow);
      this.#useInterleavingProgram();
      gl.uniform1iv(this.#settings, [count, result.width, firstRow]);
      gl.activeTexture(gl.TEXTURE0);
      gl.bindTexture(gl.TEXTURE_2D_ARRAY, texture);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  }

  #addLayers(count: number): Layers {
    const { gl } = this;
    const layers = { texture: gl.createTexture(), framebuffer: gl.createFramebuffer() };
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, layers.texture);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl.RGBA32UI, WIDTH, HEIGHT, count);
    gl.bindFramebuffer(gl.FRAMEBUFFER, layers.framebuffer);
    const attachments = Array.from({ length: count }, (_, layer) => gl.COLOR_ATTACHMENT0 + layer);
    for (const [layer, attachment] of attachments.entries()) {
      gl.framebufferTextureLayer(gl.FRAMEBUFFER, attachment, layers.texture, 0, layer);
    }
    gl.drawBuffers(attachments);
    this.#layers.set(count, layers);
    return layers;
  }

  #useInterleavingProgram(): void {
    const { gl } = this;
    if (!this.#program) {
      this.#program = gl.createProgram();
      startLinking(gl, this.#program, INTERLEAVING_SHADER);
      this.#settings = gl.getUniformLocation(this.#program, "settings");
    }
    gl.useProgram(this.#program);
  }
}
