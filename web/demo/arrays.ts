// What the page does with tensors: NumPy's files, and telling pictures from other arrays.
import { dump, float16ToFloat32, load } from "npyjs";
import { Tensor, type Type } from "tilewright";

/** How a shape holds a picture, if it seems to. */
export function pictureIn(shape: readonly (number | string)[]) {
  const layouts = [
    { tensorLayout: "NCHW", channels: shape[1], height: shape[2], width: shape[3] },
    { tensorLayout: "NHWC", channels: shape[3], height: shape[1], width: shape[2] },
  ] as const;
  if (shape.length !== 4) return undefined;
  return layouts.find(({ channels }) => channels === 1 || channels === 3);
}

/** The file's numbers, converted to `type`. */
export async function readNpy(file: File, type: Type): Promise<Tensor> {
  try {
    const { data, shape, fortranOrder } = await load(file);
    const numbers = Array.from(data as Float64Array);
    return new Tensor(type, fortranOrder ? rowMajor(numbers, shape) : numbers, shape);
  } catch (error) {
    throw new Error(
      `Cannot read "${file.name}" as an array of ${type}: ${(error as Error).message}`,
    );
  }
}

function rowMajor(columnMajor: number[], shape: number[]): number[] {
  return columnMajor.map((_, index) => {
    let [from, rest] = [0, index];
    for (const size of shape.toReversed()) {
      from = from * size + (rest % size);
      rest = Math.floor(rest / size);
    }
    return columnMajor[from];
  });
}

/** The elements, with 16-bit floats widened. */
export function numbersOf({ type, data }: Tensor): Tensor["data"] {
  if (type === "float16") {
    const bits = new Uint16Array(data.buffer, data.byteOffset, data.length);
    return Float32Array.from(bits, float16ToFloat32);
  }
  if (type !== "bfloat16") return data;
  return new Float32Array(Uint32Array.from(data as Uint16Array, (bits) => bits << 16).buffer);
}

export function writeNpy(tensor: Tensor): Blob {
  return new Blob([dump(numbersOf(tensor), [...tensor.dims])]);
}
