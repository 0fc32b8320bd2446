// Checks on the types of arguments. The engine would convert a wrong one silently, or not say why.
import { TilewrightError } from "./error.js";

function refuse(name: string, needed: string, value: unknown): never {
  const shown = typeof value === "string" ? `"${value}"` : String(value);
  const found = typeof value === "bigint" ? `the BigInt ${shown}` : shown;
  throw new TilewrightError("invalid_input", `${name} must be ${needed}, but is ${found}`);
}

/** @internal */
export function checkedNumber(name: string, value: number): number {
  return typeof value === "number" ? value : refuse(name, "a number", value);
}

/** @internal */
export function checkedInteger(name: string, value: number): number {
  return Number.isSafeInteger(value) ? value : refuse(name, "a whole number", value);
}

/** @internal */
export function checkedSeed(seed?: number): number | undefined {
  return seed === undefined || seed === null ? undefined : checkedInteger("seed", seed);
}

/** @internal */
export function checkedSize(dims: readonly number[]): number {
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new TilewrightError("invalid_input", `[${dims}] is not a shape of whole numbers`);
  }
  return dims.reduce((product, size) => product * size, 1);
}

/** A string is iterable too, but is never meant as a list of its letters. @internal */
export function checkedList<T>(name: string, list: Iterable<T>): T[] {
  const isList = typeof list === "object" && list !== null && Symbol.iterator in list;
  return isList ? [...list] : refuse(name, "an array", list);
}
