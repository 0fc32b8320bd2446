/** In the order of the engine's ErrorKind. @internal */
export const ERROR_KINDS: readonly ErrorKind[] = [
  "invalid_model",
  "invalid_input",
  "unsupported",
  "no_device",
  "out_of_memory",
  "device_lost",
  "io",
  "cancelled",
  "internal",
];

export type ErrorKind =
  | "invalid_model"
  | "invalid_input"
  | "unsupported"
  | "no_device"
  | "out_of_memory"
  | "device_lost"
  | "io"
  | "cancelled"
  | "internal";

/** What every function of the package throws, or rejects with. */
export class TilewrightError extends Error {
  override readonly name = "TilewrightError";
  /** The path of a file of weights that the model names, if `externalData` lacks it. */
  readonly missingFile?: string;

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: ErrorOptions & { missingFile?: string },
  ) {
    super(message, options);
    this.missingFile = options?.missingFile;
  }
}

/** @internal */
export function outOfGpuMemory(): TilewrightError {
  const message = "the GPU has no more memory; try a smaller model, batch or input";
  return new TilewrightError("out_of_memory", message);
}

/** @internal */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The error itself if it is one of ours. Any other is a bug. @internal */
export function explained(error: unknown): TilewrightError {
  if (error instanceof TilewrightError) return error;
  return new TilewrightError("internal", `internal error: ${messageOf(error)}`, { cause: error });
}
