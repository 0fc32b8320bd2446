// This must pass a strict type check against the package's declarations.
import { InferenceSession, Tensor, TilewrightError } from "tilewright";

const options: InferenceSession.SessionOptions = { executionProviders: ["webgpu"] };
const session: InferenceSession = await InferenceSession.create("model.onnx", options);
const ids = new Tensor("int64", [1n, 2n], [1, 2]);
const outputs: InferenceSession.ReturnType = await session.run({ ids });

export const first: bigint = ids.data[0];
export const buffer: GPUBuffer = outputs.y.gpuBuffer;
export const isLost = (error: unknown) =>
  error instanceof TilewrightError && error.kind === "device_lost";

// @ts-expect-error: there is no such type.
new Tensor("float8", [1]);
