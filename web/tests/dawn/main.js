// Runs model.onnx as job.json says, and writes its outputs and its shaders to result.json.
import { openAsBlob, readFileSync, writeFileSync } from "node:fs";
import { env, InferenceSession, Tensor } from "tilewright";
import { create, globals } from "webgpu";

const { inputs, precision, adapter } = JSON.parse(readFileSync("job.json"));
Object.assign(globalThis, globals);
const toggles = `allow_unsafe_apis${adapter.printsSpirv ? ",dump_shaders" : ""}`;
navigator.gpu = create(adapter.unflagged ? [] : [`enable-dawn-features=${toggles}`]);
const engine = new URL(import.meta.resolve("tilewright/engine.wasm"));
env.wasm.url = URL.createObjectURL(await openAsBlob(engine));

/** Passes the first argument of a method through `change`. */
function intercept({ prototype }, name, change) {
  const method = prototype[name];
  prototype[name] = function (argument) {
    return method.call(this, change(argument));
  };
}

for (const [name, value] of Object.entries(adapter.info ?? {})) {
  Object.defineProperty(GPUAdapterInfo.prototype, name, { value });
}
intercept(GPUAdapter, "requestDevice", (wanted) => ({
  ...wanted,
  requiredFeatures: wanted.requiredFeatures.filter((name) => !adapter.lacks?.includes(name)),
}));
if (adapter.unknownWord) {
  intercept(GPUDevice, "createShaderModule", ({ code }) => ({
    code: code.replaceAll(adapter.unknownWord, "unknown"),
  }));
}

const options = { executionProviders: ["webgpu"], precision };
const session = await InferenceSession.create(await openAsBlob("model.onnx"), options);
const each = (tensors, convert) =>
  Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, convert(tensor)]));
const outputs = await session.run(each(inputs, (x) => new Tensor(x.type, x.data, x.dims)));
const result = {
  outputs: each(outputs, ({ type, dims, data }) => ({ type, dims, data: [...data] })),
  shaders: await session.shaders(),
};
writeFileSync("result.json", JSON.stringify(result));
process.exit();
