// Large inputs and outputs go between the page and the device without passing through the engine's
// memory, which would copy each twice more, and never shrinks.
import { type Id, isLent } from "../devices/numbered.js";
import type { Failure, Held, Session, Value } from "../engine.js";
import { bytesPerElement, TYPES } from "../types.js";
import { call, errorOf } from "./callbacks.js";
import type { PeerDriver, Staged } from "./driver.js";

/** Below this, the copies cost less than a job of the tensor's own does. */
const LARGE_BYTES = 1 << 20;

function byteLength({ dtype, shape }: Value<Held>): number {
  return shape.reduce((product, size) => product * size, bytesPerElement(TYPES[dtype]));
}

/** The elements of a tensor that is on the device. */
export function download(driver: PeerDriver, value: Value<Held>): Promise<Uint8Array<ArrayBuffer>> {
  if (value.buffer) return driver.read(value.buffer, byteLength(value));
  return call((done) => value.held?.download(done));
}

/**
 * An output that is just an input lies in that input's buffer. If the application has lent that one,
 * and so may write to it again, this moves the output into a buffer of the session's.
 */
export async function detach(session: Session, driver: PeerDriver, output: Value<Held>) {
  if (!output.buffer || !isLent(output.buffer)) return;
  const bytes = await download(driver, output);
  const room = await call<Value<Held>>((done) => session.reserve(output, done));
  output.held?.delete();
  Object.assign(output, room);
  await driver.write(room.buffer as Id, bytes);
}

export class Transfers {
  /** The outputs that were not small in the last run. A run leaves them on the device. */
  readonly mayBeLarge: Set<string>;

  constructor(
    private readonly session: Session,
    private readonly driver: PeerDriver,
  ) {
    this.mayBeLarge = new Set(session.outputs().map(({ name }) => name));
  }

  /** Calls `work` at once, with the large inputs on the device. */
  async feeding<T>(feeds: Value<Held>[], work: (feeds: Value<Held>[]) => Promise<T>): Promise<T> {
    const reserved: Held[] = [];
    const writes: Promise<void>[] = [];
    const staged: Staged = [];
    const place = (feed: Value<Held>) => {
      const room = this.#reserve(feed);
      if (!room?.buffer || !room.held) return feed;
      reserved.push(room.held);
      if (feed.staged) staged.push({ to: room.buffer, from: feed.staged });
      if (feed.bytes) writes.push(this.driver.write(room.buffer, feed.bytes));
      return room;
    };
    const start = async () => work(feeds.map(place));
    const [working, uploading] = this.driver.withStaged(staged, start);
    for (const held of reserved) held.delete();
    await Promise.allSettled([working, uploading, ...writes]);
    await Promise.all([uploading, ...writes]);
    return working;
  }

  /** The output, with its elements in `bytes`. */
  async collect(output: Value<Held>): Promise<Value<never>> {
    const { name, dtype, shape, held } = output;
    if (byteLength(output) < LARGE_BYTES) this.mayBeLarge.delete(name);
    else this.mayBeLarge.add(name);
    try {
      return { name, dtype, shape, bytes: output.bytes ?? (await download(this.driver, output)) };
    } finally {
      held?.delete();
    }
  }

  /** Unless it is staged, an input takes the usual way if it needs several buffers or has no room. */
  #reserve(feed: Value<Held>): Value<Held> | undefined {
    let room: Value<Held> | undefined;
    let failure: Failure = null;
    if (feed.staged || (feed.bytes && feed.bytes.length >= LARGE_BYTES)) {
      this.session.reserve(feed, (...answer) => {
        [failure, room] = answer;
      });
    }
    if (failure && feed.staged) throw errorOf(failure);
    if (room?.buffer) return room;
    room?.held?.delete();
    return undefined;
  }
}
