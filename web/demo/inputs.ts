// The form for one of the model's inputs.
import { type FromImageOptions, Tensor, type ValueMetadata } from "tilewright";
import { pictureIn, readNpy } from "./arrays.js";
import { canvasOf, element, heading } from "./dom.js";

/** A larger picture is shrunk to this, where the model leaves its size open. */
const LONGEST_SIDE = 512;

const SCALINGS: Record<string, FromImageOptions["norm"]> = {
  "0 to 1": {},
  ImageNet: { bias: [-123.675, -116.28, -103.53], mean: [58.395, 57.12, 57.375] },
  "-1 to 1": { bias: -127.5, mean: 127.5 },
  "0 to 255": { mean: 1 },
};

export class InputForm {
  readonly root: HTMLElement;
  #file?: File;
  readonly #preview = element("div", { hidden: true });
  readonly #source = element("p", { className: "note" });
  readonly #shape = element("input", {});
  readonly #shapeField = element("label", {}, "Shape", this.#shape);
  readonly #scaling = element(
    "select",
    {},
    ...Object.keys(SCALINGS).map((name) => new Option(name)),
  );
  readonly #scalingField = element("label", { hidden: true }, "Scaling", this.#scaling);

  constructor(
    readonly input: Required<ValueMetadata>,
    onChoice: (file: File) => void,
  ) {
    const picker = element("input", { type: "file" });
    picker.onchange = () => picker.files?.[0] && onChoice(picker.files[0]);
    const open = (axis: number) => (axis === 0 ? 1 : pictureIn(input.shape) ? 224 : 16);
    const sizes = input.shape.map((size, axis) => (typeof size === "number" ? size : open(axis)));
    this.#shape.value = sizes.join(", ");
    this.#source.textContent = `Filled with ${this.#isFloat ? "random numbers" : "ones"}.`;
    const button = element("label", { className: "button" }, "Choose a file", picker);
    this.root = element(
      "article",
      {},
      heading(input.name, input.type, input.shape),
      this.#preview,
      element("div", { className: "row" }, this.#shapeField, this.#scalingField, button),
      this.#source,
    );
  }

  get file(): File | undefined {
    return this.#file;
  }

  /** Reads the file at once, so that a bad one is refused before it replaces a good one. */
  async choose(file: File): Promise<void> {
    const isPicture = !file.name.endsWith(".npy");
    const tensor = await this.#read(file, {});
    this.#file = file;
    this.#source.textContent = `${file.name}, as [${tensor.dims.join(", ")}].`;
    this.#shapeField.hidden = true;
    this.#scalingField.hidden = !isPicture || !this.#isFloat;
    this.#preview.hidden = !isPicture;
    if (isPicture)
      this.#preview.replaceChildren(canvasOf(tensor.toImageData(pictureIn(tensor.dims))));
  }

  async tensor(): Promise<Tensor> {
    if (this.#file) return this.#read(this.#file, SCALINGS[this.#scaling.value]);
    const dims = this.#shape.value
      .split(/[\s,x×]+/)
      .filter(Boolean)
      .map(Number);
    if (!dims.every((size) => Number.isInteger(size) && size >= 0)) {
      throw new Error(`The shape of "${this.input.name}" must be whole numbers, such as 1, 16.`);
    }
    const length = dims.reduce((product, size) => product * size, 1);
    const numbers = Array.from({ length }, this.#isFloat ? Math.random : () => 1);
    return new Tensor(this.input.type, numbers, dims);
  }

  get #isFloat(): boolean {
    return this.input.type.includes("float");
  }

  async #read(file: File, norm: FromImageOptions["norm"]): Promise<Tensor> {
    const { name, type, shape } = this.input;
    if (file.name.endsWith(".npy")) return readNpy(file, type);
    const picture = pictureIn(shape);
    if (!picture) throw new Error(`Input "${name}" is not a picture. Give it an .npy file.`);
    const bitmap = await createImageBitmap(file).catch(() => {
      throw new Error(
        `"${file.name}" is neither an .npy file nor an image that this browser reads.`,
      );
    });
    const scale = Math.min(LONGEST_SIDE / Math.max(bitmap.width, bitmap.height), 1);
    const side = (declared: number | string, own: number) =>
      typeof declared === "number" ? declared : Math.ceil(own * scale);
    const { data, dims } = await Tensor.fromImage(bitmap, {
      tensorLayout: picture.tensorLayout,
      tensorFormat: picture.channels === 1 ? "L" : "RGB",
      resizedWidth: side(picture.width, bitmap.width),
      resizedHeight: side(picture.height, bitmap.height),
      ...(this.#isFloat ? { norm } : { dataType: "uint8" }),
    });
    return new Tensor(type, Array.from(data as Float32Array), dims);
  }
}
