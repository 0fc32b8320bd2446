// A session's options, checked and in the form that the engine takes.
import { checkedList, checkedSize } from "./checks.js";
import type { SessionSettings } from "./engine.js";
import { env } from "./env.js";
import { TilewrightError } from "./error.js";
import { readAll } from "./files.js";
import type { FileSource, SessionOptions } from "./options.js";

const LIMITS = ["trips", "plannedTrips", "nodes"];

export function settingsOf(options: SessionOptions): SessionSettings {
  const { precision = "f32", f32Nodes = [], freeDimensionOverrides: dims = {} } = options;
  if (precision !== "f32" && precision !== "f16") {
    throw new TilewrightError("invalid_input", `the precision is f32 or f16, not ${precision}`);
  }
  checkedSize(Object.values(dims));
  const limits = { ...options.limits };
  const unknown = Object.keys(limits).find((name) => !LIMITS.includes(name));
  if (unknown) {
    const message = `there is no limit "${unknown}"; there are ${LIMITS.join(", ")}`;
    throw new TilewrightError("invalid_input", message);
  }
  for (const [name, limit] of Object.entries({ ...limits, memory: env.memoryLimit })) {
    if (limit === undefined || (Number.isSafeInteger(limit) && limit > 0)) continue;
    throw new TilewrightError(
      "invalid_input",
      `the limit on ${name} must be a positive whole number, not ${limit}`,
    );
  }
  return {
    f16: precision === "f16",
    f32Nodes: checkedList("f32Nodes", f32Nodes).map(String),
    narrowF64: Boolean(options.narrowF64),
    tuning: String(options.tuning ?? ""),
    dims: Object.entries(dims).map(([name, size]) => ({ name, size })),
    limits,
    memoryLimit: env.memoryLimit,
  };
}

/** The model's own file, and those of its external data. */
export async function filesOf(
  model: FileSource,
  { externalData = [], onProgress }: SessionOptions,
) {
  const external = checkedList("externalData", externalData).map((file) => {
    if (typeof file === "string") return { path: file, data: file };
    if (typeof file?.path === "string") return file;
    throw new TilewrightError("invalid_input", "each file of externalData needs a path and data");
  });
  const [own, ...others] = await readAll([model, ...external.map(({ data }) => data)], onProgress);
  return { model: own, external: external.map(({ path }, i) => ({ path, contents: others[i] })) };
}
