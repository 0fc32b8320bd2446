// Every draw is of one triangle, which covers the viewport.

const VERTEX_SHADER = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}`;

/** Makes `program` draw the triangle. Returns its two shaders. */
export function startLinking(gl: WebGL2RenderingContext, program: WebGLProgram, source: string) {
  const attach = (type: GLenum, text: string) => {
    const stage = gl.createShader(type) as WebGLShader;
    gl.shaderSource(stage, text);
    gl.compileShader(stage);
    gl.attachShader(program, stage);
    return stage;
  };
  const stages = [attach(gl.VERTEX_SHADER, VERTEX_SHADER), attach(gl.FRAGMENT_SHADER, source)];
  gl.linkProgram(program);
  return stages;
}

/** Sets the viewport to `fragments` fragments, in rows of `width` from `firstRow` on. */
export function cover(gl: WebGL2RenderingContext, fragments: number, width: number, firstRow = 0) {
  gl.viewport(0, firstRow, Math.min(fragments, width), Math.ceil(fragments / width));
}
