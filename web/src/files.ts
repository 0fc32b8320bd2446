import { messageOf, TilewrightError } from "./error.js";
import type { FileSource } from "./options.js";

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export async function download(url: string | URL): Promise<Blob> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await response.blob();
  } catch (error) {
    throw new TilewrightError("io", `cannot fetch "${url}": ${messageOf(error)}`, { cause: error });
  }
}

export async function read(source: FileSource): Promise<Uint8Array> {
  if (typeof source === "string" || source instanceof URL) return read(await download(source));
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  if (ArrayBuffer.isView(source)) return bytesOf(source);
  if (typeof source?.byteLength === "number") return new Uint8Array(source);
  throw new TilewrightError("invalid_input", "a file must be a URL, a Blob or an array of bytes");
}
