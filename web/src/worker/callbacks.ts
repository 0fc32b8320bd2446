// Turns the engine's callbacks into promises, and promises into its callbacks.
import type { Continuation, Done, Failure } from "../engine.js";
import { ERROR_KINDS, explained, TilewrightError } from "../error.js";
import type { Report } from "../reports.js";
import { inJavaScriptTerms } from "./messages.js";

/** Rejects each call that the engine has yet to answer. */
const unanswered = new Set<(error: unknown) => void>();

/** Who is told of progress in the call that the engine is serving. It follows each Continuation. */
export let report: Report = () => {};

export function call<T>(start: (done: Done<T>) => void, itsReport: Report = () => {}): Promise<T> {
  let abandon: (error: unknown) => void;
  return new Promise<T>((resolve, reject) => {
    abandon = reject;
    unanswered.add(reject);
    report = itsReport;
    start((failure, result) => (failure ? reject(errorOf(failure)) : resolve(result)));
  }).finally(() => unanswered.delete(abandon));
}

export function errorOf({ kind: number, message }: NonNullable<Failure>): TilewrightError {
  const kind = ERROR_KINDS[number];
  return new TilewrightError(kind, kind === "internal" ? message : inJavaScriptTerms(message));
}

export function failureOf(error: unknown): Failure {
  const { kind, message } = explained(error);
  return { kind: ERROR_KINDS.indexOf(kind), message };
}

export function resume(work: Promise<unknown>, next: Continuation): Promise<void> {
  const itsReport = report;
  const go = (failure: Failure, result: unknown) => {
    report = itsReport;
    next.resume(failure, result);
  };
  return work
    .then(
      (result) => go(null, result),
      (error) => go(failureOf(error), null),
    )
    .then(() => next.delete())
    .catch((trap) => {
      // The engine crashed while serving an unknown call. Reject them all, so that none hangs.
      for (const reject of unanswered) reject(trap);
    });
}
