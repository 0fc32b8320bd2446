/** Lets the event loop turn. A timer would wait 4 ms once it is nested. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
  });
}

/** Short waits spin through the event loop, for the sake of latency. */
const SPIN_MILLISECONDS = 4;

export async function until(ready: () => boolean): Promise<void> {
  const start = performance.now();
  while (!ready()) {
    if (performance.now() - start < SPIN_MILLISECONDS) await nextTask();
    else await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

/** Waits for `event`, but no longer than this. */
export function settledWithin(event: Promise<unknown>, milliseconds: number): Promise<unknown> {
  return Promise.race([event, new Promise((resolve) => setTimeout(resolve, milliseconds))]);
}

/** This much can be copied without holding up a frame. */
export const CHUNK_BYTES = 4 << 20;
