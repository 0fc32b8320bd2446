import { messageOf, TilewrightError } from "./error.js";
import type { FileSource } from "./options.js";
import { CHUNK_BYTES, nextTask } from "./pause.js";
import type { Report } from "./reports.js";

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function partOf(buffer: ArrayBufferLike, offset: number, length?: number): Uint8Array {
  try {
    return new Uint8Array(buffer, offset, length);
  } catch {
    throw new TilewrightError(
      "invalid_input",
      `the buffer has ${buffer.byteLength} bytes, so the model's offset or length is wrong`,
    );
  }
}

/** Is told how many bytes of a file have come, and how many it has. That is 0 while it is unknown. */
type Counter = (done: number, total: number) => void;

function counted(response: Response, count: Counter): Response {
  const length = Number(response.headers.get("Content-Length"));
  let done = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      done += chunk.length;
      // The length of a compressed response is not that of the file.
      count(done, done <= length ? length : 0);
      controller.enqueue(chunk);
    },
    flush: () => count(done, done),
  });
  return new Response(response.body?.pipeThrough(counter));
}

function adviceOnFetching(url: string | URL): string {
  const { protocol, origin } = URL.parse?.(url, globalThis.location?.href) ?? {};
  if (protocol === "file:") return "; a page cannot fetch from file:, so serve it over HTTP";
  return !origin || origin === globalThis.origin
    ? ""
    : "; another origin must be reachable, and allow it by CORS";
}

/** The browser keeps a Blob outside the page's memory, and on disk if it is large. */
export async function download(url: string | URL, count?: Counter): Promise<Blob> {
  let response: Response | undefined;
  try {
    response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await (count ? counted(response, count) : response).blob();
  } catch (cause) {
    const reason = messageOf(cause) + (response ? "" : adviceOnFetching(url));
    throw new TilewrightError("io", `cannot fetch "${url}": ${reason}`, { cause });
  }
}

function isUrl(source: FileSource): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** The contents of each, in a form that can be handed to another thread. */
export function readAll(sources: FileSource[], report?: Report): Promise<(Blob | Uint8Array)[]> {
  const downloads = sources.map((source) => (isUrl(source) ? { done: 0, total: 0 } : undefined));
  const counterOf = (index: number) => (done: number, total: number) => {
    downloads[index] = { done, total };
    const all = downloads.filter((each) => each !== undefined);
    const sum = (key: "done" | "total") => all.reduce((bytes, each) => bytes + each[key], 0);
    const isKnown = all.every((each) => each.total > 0);
    const progress = { done: sum("done"), total: isKnown ? sum("total") : undefined };
    queueMicrotask(() => report?.({ stage: "download", ...progress }));
  };
  return Promise.all(sources.map((source, i) => read(source, report && counterOf(i))));
}

async function read(source: FileSource, count?: Counter): Promise<Blob | Uint8Array> {
  if (isUrl(source)) return download(source, count);
  if (source instanceof Blob) return source;
  if (ArrayBuffer.isView(source)) return copyInChunks(bytesOf(source));
  if (typeof source?.byteLength === "number") return copyInChunks(new Uint8Array(source));
  throw new TilewrightError("invalid_input", "a file must be a URL, a Blob or an array of bytes");
}

async function copyInChunks(bytes: Uint8Array): Promise<Uint8Array> {
  const copy = new Uint8Array(bytes.length);
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    if (start > 0) await nextTask();
    copy.set(bytes.subarray(start, start + CHUNK_BYTES), start);
  }
  return copy;
}
