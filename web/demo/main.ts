import { InferenceSession } from "tilewright";
import { byId } from "./dom.js";
import { InputForm } from "./inputs.js";
import { measure } from "./measure.js";
import { showResults } from "./results.js";
import { sampleFiles } from "./sample.js";

const picker = byId<HTMLInputElement>("files");
const backend = byId<HTMLSelectElement>("backend");
const precision = byId<HTMLSelectElement>("precision");

let model: { file: File; weights: File[] } | undefined;
let session: InferenceSession;
let forms: InputForm[] = [];
let lastAction = Promise.resolve();

function showProgress(doing: string, done?: number): void {
  byId("status-text").textContent = `${doing}…`;
  if (done === undefined) byId("progress").removeAttribute("value");
  else byId<HTMLProgressElement>("progress").value = done;
  byId("status").hidden = false;
}

function showError(message: string): void {
  byId("error").textContent = message.charAt(0).toUpperCase() + message.slice(1);
  byId("error").hidden = false;
  byId("error").scrollIntoView({ block: "nearest" });
}

/** Does what the user asked for, after whatever was asked before. */
function act(action: () => Promise<void>): void {
  lastAction = lastAction.then(async () => {
    const run = byId<HTMLButtonElement>("run");
    byId("error").hidden = true;
    run.disabled = true;
    await action().catch((error) => showError(error.message));
    run.disabled = false;
    byId("status").hidden = true;
  });
}

/** Keeps the previous model if this one is refused. */
async function open({ file, weights }: NonNullable<typeof model>) {
  showProgress(`Reading ${file.name}`);
  const opened = await InferenceSession.create(file, {
    executionProviders: [backend.value],
    precision: precision.value as "f32" | "f16",
    externalData: weights.map((data) => ({ path: data.name, data })),
  });
  await session?.release();
  session = opened;
  model = { file, weights };
  const { device } = session;
  const api = device.backend === "webgpu" ? "WebGPU" : "WebGL2";
  const caveat = device.software ? " This is a software device, so it is slow." : "";
  byId("device").textContent = `${api} on ${device.name || "this GPU"}.${caveat}`;
  byId("model-name").textContent = file.name;
  byId("model-hint").textContent = "Drop its inputs here, or another model";
  byId("results").hidden = true;
  return session.inputMetadata;
}

/** An input's file goes to the input of its name, or else to the first that has none. */
async function take(files: File[]): Promise<void> {
  const file = files.find(({ name }) => /\.onnx$/i.test(name));
  const given = files.filter(
    ({ name, type }) => name.endsWith(".npy") || type.startsWith("image/"),
  );
  if (file) {
    const weights = files.filter((each) => each !== file && !given.includes(each));
    forms = (await open({ file, weights })).map((input) => {
      const form: InputForm = new InputForm(input, (chosen) => act(() => form.choose(chosen)));
      return form;
    });
    byId("inputs").replaceChildren(...forms.map(({ root }) => root));
    byId("inputs-section").hidden = false;
    byId("welcome").hidden = false;
  } else if (forms.length === 0 || given.length === 0) {
    throw new Error("Choose a model: a file whose name ends in .onnx.");
  }
  const named = ({ name }: File) => forms.find(({ input }) => name === `${input.name}.npy`);
  for (const each of [...given.filter(named), ...given.filter((other) => !named(other))]) {
    await (named(each) ?? forms.find((form) => !form.file) ?? forms[0])?.choose(each);
  }
}

async function run(): Promise<void> {
  showProgress("Reading the inputs", 0);
  byId("status").scrollIntoView({ block: "nearest" });
  const feeds = await Promise.all(
    forms.map(async (form) => [form.input.name, await form.tensor()]),
  );
  showResults(await measure(session, Object.fromEntries(feeds), showProgress));
  byId("welcome").hidden = true;
  byId("results").hidden = false;
  byId("answers").scrollIntoView({ behavior: "smooth", block: "nearest" });
}

function onFiles(list?: FileList | null): void {
  const files = [...(list ?? [])];
  if (files.length > 0) act(() => take(files));
}

picker.onchange = () => {
  onFiles(picker.files);
  picker.value = "";
};
for (const setting of [backend, precision]) {
  setting.onchange = () =>
    act(async () => {
      if (model) await open(model);
    });
}
byId("run").onclick = () => act(run);
byId("sample").onclick = () => act(() => sampleFiles().then(take).then(run));

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  onFiles(event.dataTransfer?.files);
};
