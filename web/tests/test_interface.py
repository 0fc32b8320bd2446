"""The package's interface, on both back ends."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from support import parse_model, save_model
from tab import OPEN, only_webgl, only_webgpu

# WebGL2 is driven from the engine's thread, so a test that watches it keeps the engine in the page.
WATCHED = f"env.wasm.worker = Boolean(await navigator.gpu?.requestAdapter()); {OPEN}"

# Lets a test watch both back ends in a browser that has no WebGPU at all.
STAND_INS = 'for (const name of ["GPUDevice", "GPUBuffer"]) self[name] ??= class {};'


@pytest.fixture(autouse=True)
def model(site):
    save_model("""(float[n] x) => (float[n] twice, float[n] square) {
        [add] twice = Add(x, x)
        [multiply] square = Mul(x, x)
    }""")


def test_takes_the_best_back_end_and_describes_the_model(tab, backend):
    found = tab.evaluate(f"""{OPEN}
        const {{ device, inputMetadata, outputNames }} = session;
        return [device.backend, inputMetadata, outputNames, crossOriginIsolated];""")
    x = {"name": "x", "isTensor": True, "type": "float32", "shape": ["n"]}
    assert found == [backend, [x], ["twice", "square"], False]


def test_a_software_device_is_told_from_a_gpu(tab):
    name, is_fallback, software = tab.evaluate(f"""{OPEN}
        const {{ name, gpuDevice, software }} = session.device;
        return [name, Boolean(gpuDevice?.adapterInfo.isFallbackAdapter), software];""")
    is_named = any(word in name.lower() for word in ["swiftshader", "llvmpipe"])
    assert software == (is_named or is_fallback)


@only_webgpu
def test_providers_choose_the_back_end(tab):
    found = tab.evaluate("""
        const lists = [["webgl", "webgpu"], [{ name: "webgpu" }], ["wasm"]];
        const open = (executionProviders) =>
          InferenceSession.create("model.onnx", { executionProviders, logSeverityLevel: 3 });
        return (await Promise.all(lists.map(open))).map(({ device }) => device.backend);""")
    assert found == ["webgl", "webgpu", "webgpu"]


@only_webgl
def test_a_missing_back_end_is_named(tab):
    script = 'return failure(() => InferenceSession.create("model.onnx", given))'
    refusal = tab.evaluate(script, {"executionProviders": ["webgpu"]})
    has_api = tab.evaluate('return "gpu" in navigator')
    reason = "WebGPU has no adapter" if has_api else "there is no WebGPU: this browser lacks it"
    assert refusal == f"no_device: no GPU can be used: {reason}"


@only_webgl
def test_a_model_can_come_in_any_form(tab):
    found = tab.evaluate("""
        const blob = await (await fetch("model.onnx")).blob();
        const padded = await new Blob(["abc", blob, "de"]).arrayBuffer();
        const forms = [[blob], [await blob.arrayBuffer()], [new Uint8Array(padded, 3, blob.size)],
                       [padded, 3, blob.size], [new URL("model.onnx", location)]];
        const sessions = await Promise.all(forms.map((form) => InferenceSession.create(...form)));
        return sessions.map(({ inputNames }) => inputNames);""")
    assert found == [["x"]] * 5


@only_webgl
def test_the_engine_can_be_served_from_elsewhere(tab):
    Path("moved.wasm").symlink_to("tilewright/engine.wasm")
    refusal, names = tab.evaluate(f"""
        env.wasm.url = "absent.wasm";
        const refusal = await failure(() => InferenceSession.create("model.onnx"));
        env.wasm.url = "moved.wasm";
        {OPEN}
        return [refusal, session.inputNames];""")
    assert refusal.startswith("io: cannot load engine.wasm")
    assert names == ["x"]


@only_webgl
def test_advice_about_the_engine_fits_the_cause(tab):
    create = 'return failure(() => InferenceSession.create("model.onnx"))'
    assert "is not WebAssembly" in tab.evaluate(f'env.wasm.url = "index.html"; {create}')
    policy = """<meta http-equiv="Content-Security-Policy" content="script-src 'self'">"""
    Path("strict.html").write_text(f'{policy}<script type="module" src="strict.js"></script>')
    Path("strict.js").write_text(f"""import {{ InferenceSession, failure }} from "/harness.js";
        const empty = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]);
        const forbids = await WebAssembly.compile(empty).then(() => false, () => true);
        parent.postMessage([forbids, await (() => {{ {create} }})()]);""")
    forbids, refusal = tab.evaluate("""
        document.body.innerHTML = '<iframe src="strict.html"></iframe>';
        return new Promise((resolve) => (onmessage = ({ data }) => resolve(data)));""")
    # WebKitGTK lets such a page compile WebAssembly.
    assert ("wasm-unsafe-eval" if forbids else "no error") in refusal
    assert "env.wasm.url" not in refusal


@only_webgl
def test_messages_name_types_and_options_as_javascript_does(tab):
    save_model("(double[2] f32) => (double[2] y) { y = Exp(f32) }")
    mismatch, inexact = tab.evaluate(f"""{OPEN}
        const run = (f32) => failure(() => session.run({{ f32 }}));
        return [await run(new Tensor("uint8", [1])), await run(new Tensor("float64", [1, 2]))];""")
    assert '"f32" must be float64[2], but is uint8[1]' in mismatch
    assert "the option narrowF64 allows float32" in inexact


def test_fetches_choose_outputs_and_fill_tensors(tab):
    found = tab.evaluate(f"""{OPEN}
        const x = floats(1, 2, 3), target = floats(0, 0, 0);
        const named = await session.run({{ x }}, ["square"]);
        const filled = await session.run({{ x }}, {{ twice: target }});
        return [Object.keys(named), [...named.square.data],
                filled.twice === target, [...target.data]];""")
    assert found == [["square"], [1, 4, 9], True, [2, 4, 6]]


def test_runs_overlap_and_outlast_release(tab):
    found = tab.evaluate(f"""{OPEN}
        const x = floats(0, 0), runs = [];
        for (let i = 0; i < 8; i++) {{
          x.data.fill(i);
          runs.push(session.run({{ x }}));
        }}
        await session.release();
        await session.release();
        const squares = (await Promise.all(runs)).map(({{ square }}) => square.data[1]);
        return [squares, await failure(() => session.run({{ x }}))];""")
    assert found == [[i * i for i in range(8)], "invalid_input: the session was released"]


def test_outputs_stay_on_the_gpu_for_another_session(tab, backend):
    found = tab.evaluate(
        f"""{OPEN}
        const first = await session.run({{ x: floats(1, 2, 3) }});
        await session.release();
        const other = await InferenceSession.create("model.onnx");
        const running = other.run({{ x: first.twice }});
        const [location, fetching] = [first.twice.location, first.twice.getData()];
        first.twice.dispose();
        return [location, first.square.location, [...(await running).square.data],
                [...await fetching], await failure(() => other.run({{ x: first.twice }}))];""",
        {"preferredOutputLocation": {"twice": "gpu-buffer"}},
    )
    location = "gpu-buffer" if backend == "webgpu" else "texture"
    refusal = 'invalid_input: input "x" was disposed of'
    assert found == [location, "cpu", [4, 16, 36], [2, 4, 6], refusal]


@only_webgpu
@pytest.mark.parametrize(
    "source",
    [
        "const device = await env.webgpu.device, options = {};",
        "const device = await request(), options = {}; env.webgpu.device = device;",
        """const device = await request();
           const options = { executionProviders: [{ name: "webgpu", device }] };""",
    ],
    ids=["exposed", "set", "provided"],
)
def test_shares_a_device_and_its_buffers(tab, source):
    found = tab.evaluate(f"""
        const request = async () => (await navigator.gpu.requestAdapter()).requestDevice();
        {source}
        const session = await InferenceSession.create("model.onnx",
          {{ ...options, preferredOutputLocation: "gpu-buffer" }});
        const {{ STORAGE, COPY_DST, COPY_SRC, MAP_READ }} = GPUBufferUsage;
        const buffer = (usage, size = 16) => device.createBuffer({{ size, usage }});
        const wrap = (gpuBuffer) => Tensor.fromGpuBuffer(gpuBuffer, {{ dims: [3] }});
        const read = async (from) => {{
          const to = buffer(MAP_READ | COPY_DST), encoder = device.createCommandEncoder();
          encoder.copyBufferToBuffer(from, 0, to, 0, 12);
          device.queue.submit([encoder.finish()]);
          await to.mapAsync(GPUMapMode.READ);
          return [...new Float32Array(to.getMappedRange(0, 12))];
        }};

        const x = wrap(buffer(STORAGE | COPY_DST)), square = wrap(buffer(COPY_SRC | COPY_DST));
        const results = [session.device.gpuDevice === device];
        for (const values of [[1, 2, 3], [4, 5, 6]]) {{
          device.queue.writeBuffer(x.gpuBuffer, 0, new Float32Array(values));
          const {{ twice }} = await session.run({{ x }}, {{ twice: null, square }});
          results.push(await read(twice.gpuBuffer), await read(square.gpuBuffer));
          twice.dispose();
        }}
        x.gpuBuffer.destroy();
        for (const bad of [wrap(buffer(COPY_SRC)), wrap(buffer(STORAGE, 12)), x]) {{
          results.push(await failure(() => session.run({{ x: bad }})));
        }}
        return results;""")
    assert found[:5] == [True, [2, 4, 6], [1, 4, 9], [8, 10, 12], [16, 25, 36]]
    for refusal, word in zip(found[5:], ["STORAGE", "16 bytes", "destroyed"], strict=True):
        assert refusal.startswith("invalid_input")
        assert word in refusal


@only_webgpu
def test_an_input_buffer_needs_only_storage_usage_and_is_never_an_output(tab):
    """The page reads `at` to check it and `shape` to plan, and two outputs are `x` itself."""
    save_model("""(float[4] x, int32[2] at, int32[2] shape)
        => (float[2] picked, float[?,?] folded, float[4] fetched, float[4] kept) {
        picked = Gather(x, at)
        sizes = Cast<to = 7>(shape)
        folded = Reshape(x, sizes)
        fetched = Identity(x)
        kept = Identity(x)
    }""")
    found = tab.evaluate(
        f"""{OPEN}
        const device = session.device.gpuDevice, {{ STORAGE, COPY_DST }} = GPUBufferUsage;
        const onGpu = (dataType, values) => {{
          const buffer = device.createBuffer({{ size: 16, usage: STORAGE | COPY_DST }});
          device.queue.writeBuffer(buffer, 0, new Tensor(dataType, values).data);
          return Tensor.fromGpuBuffer(buffer, {{ dataType, dims: [values.length] }});
        }};
        const x = onGpu("float32", [1, 2, 3, 4]);
        const feeds = {{ x, at: onGpu("int32", [3, 1]), shape: onGpu("int32", [4, 1]) }};
        const {{ picked, folded, fetched, kept }} = await session.run(feeds);
        device.queue.writeBuffer(x.gpuBuffer, 0, new Float32Array(4));
        return [[...picked.data], folded.dims, [...fetched.data], [...await kept.getData()]];""",
        {"preferredOutputLocation": {"kept": "gpu-buffer"}},
    )
    assert found == [[4, 2], [4, 1], [1, 2, 3, 4], [1, 2, 3, 4]]


def test_an_output_can_be_reshaped_on_the_gpu(tab):
    save_model("(float[m,n] x) => (float[n,m] y) { y = Transpose(x) }")
    found = tab.evaluate(
        f"""{OPEN}
        const {{ y }} = await session.run({{ x: floats(1, 2, 3, 4, 5, 6).reshape([2, 3]) }});
        const view = y.reshape([2, 3]);
        const again = (await session.run({{ x: view }})).y;
        const found = [again.dims, [...await again.getData()], [...await view.getData(true)]];
        const orphan = y.reshape([1, 6]), refusal = await failure(() => y.reshape([5]));
        y.dispose();
        return [found, refusal, await failure(() => session.run({{ x: orphan }}))];""",
        {"preferredOutputLocation": "gpu-buffer"},
    )
    y = np.arange(1, 7).reshape(2, 3).T.ravel()
    assert found == [
        [[3, 2], y.reshape(2, 3).T.ravel().tolist(), y.tolist()],
        "invalid_input: [5] has 5 elements, but the tensor has 6",
        'invalid_input: input "x" was disposed of',
    ]


@pytest.mark.slow
@only_webgpu
def test_a_device_with_only_the_default_limits_and_features(tab):
    """The product is larger than one binding, and there are no timestamps."""
    save_model("(float[m,1] a, float[n] b) => (float[m,n] y) { y = Mul(a, b) }")
    found = tab.evaluate("""
        env.webgpu.device = (await navigator.gpu.requestAdapter()).requestDevice();
        const options = { preferredOutputLocation: "gpu-buffer" };
        const session = await InferenceSession.create("model.onnx", options);
        const counting = (length) => new Tensor(Float32Array.from({ length }, (_, i) => i));
        const feeds = (m, n) => ({ a: counting(m).reshape([m, 1]), b: counting(n) });
        const y = await (await session.run(feeds(8200, 4096))).y.getData(true);
        const right = y.every((value, i) => value === Math.fround((i >> 12) * (i & 4095)));
        const kernels = await session.profile(feeds(9, 9));
        return [y.length, right, kernels.map(({ milliseconds }) => milliseconds >= 0)];""")
    assert found == [8200 * 4096, True, [True]]


def test_release_frees_the_gpus_memory(tab):
    found = tab.evaluate(f"""{STAND_INS}
        let alive = 0;
        const count = ({{ prototype }}, method, change) => {{
          const original = prototype[method];
          prototype[method] = function (...given) {{
            alive += change(this, ...given);
            return original.apply(this, given);
          }};
        }};
        const isStorage = ({{ usage }}) => (usage & GPUBufferUsage.STORAGE ? 1 : 0);
        count(GPUDevice, "createBuffer", (_, descriptor) => isStorage(descriptor));
        count(GPUBuffer, "destroy", (buffer) => -isStorage(buffer));
        count(WebGL2RenderingContext, "createTexture", () => 1);
        count(WebGL2RenderingContext, "deleteTexture", (_, texture) => (texture ? -1 : 0));
        {WATCHED}
        const after = async (runs) => {{
          for (let i = 0; i < runs; i++) await session.run({{ x: floats(1, 2) }}, ["twice"]);
          return alive;
        }};
        const counts = [await after(2), await after(20)];
        await session.release();
        return [...counts, alive];""")
    assert found[0] == found[1] > 0
    assert found[2] == 0


@pytest.mark.parametrize("when", ["during", "between"])
def test_a_lost_device_is_an_error_and_the_next_session_works(tab, when):
    found = tab.evaluate(f"""
        let gl;
        for (const {{ prototype }} of [OffscreenCanvas, HTMLCanvasElement]) {{
          const {{ getContext }} = prototype;
          prototype.getContext = function (...given) {{
            return (gl = getContext.apply(this, given));
          }};
        }}
        {WATCHED}
        const x = floats(1, 2, 3), run = () => failure(() => session.run({{ x }}));
        await run();
        const running = "{when}" === "during" ? run() : null;
        if (gl) gl.getExtension("WEBGL_lose_context").loseContext();
        else session.device.gpuDevice.destroy();
        const refusal = await (running ?? run());
        await session.release();
        const next = await InferenceSession.create("model.onnx");
        return [refusal, [...(await next.run({{ x }})).square.data]];""")
    assert found[0].startswith("device_lost")
    assert found[1] == [1, 4, 9]


@only_webgpu
@pytest.mark.parametrize("name", ["OperationError", "AbortError"])
def test_a_loss_that_is_reported_late(tab, name):
    """As in Firefox, where a mapping fails well before `lost` resolves."""
    refusal, square = tab.evaluate(f"""{OPEN}
        const {{ prototype }} = GPUBuffer, {{ mapAsync }} = prototype;
        prototype.mapAsync = async () => {{
          prototype.mapAsync = mapAsync;
          setTimeout(() => session.device.gpuDevice.destroy(), 300);
          throw new DOMException("Context lost", "{name}");
        }};
        const x = floats(3), refusal = await failure(() => session.run({{ x }}));
        const next = await InferenceSession.create("model.onnx");
        return [refusal, [...(await next.run({{ x }})).square.data]];""")
    assert refusal.startswith("device_lost")
    assert square == [9]


def test_prepare_compiles_ahead_and_profile_names_the_nodes(tab, backend):
    found = tab.evaluate(f"""{WATCHED} {STAND_INS}
        const before = await session.shaders();
        await session.prepare({{ x: [3] }});
        const prepared = await session.shaders();
        GPUDevice.prototype.createShaderModule = null;
        WebGL2RenderingContext.prototype.createShader = null;
        const {{ twice }} = await session.run({{ x: floats(1, 2, 3) }});
        const kernels = await session.profile({{ x: floats(1, 2, 3) }});
        return {{ before, prepared, twice: [...twice.data], kernels }};""")
    assert found["before"] == []
    assert found["twice"] == [2, 4, 6]
    mark = "@compute" if backend == "webgpu" else "#version 300 es"
    assert found["prepared"]
    assert all(mark in shader["source"] for shader in found["prepared"])
    assert {node for kernel in found["kernels"] for node in kernel["nodes"]} == {"add", "multiply"}
    assert all(kernel["milliseconds"] >= 0 for kernel in found["kernels"])


def test_the_event_loop_turns_while_shaders_compile(tab):
    """The calls that would wait for the compiler are either absent, or made in a later task."""
    found = tab.evaluate(f"""{WATCHED} {STAND_INS}
        let blocked = false;
        // The programs linked in this task. A message or a timer starts another. A message of the
        // test's own could not tell, as those of different channels arrive in any order.
        let linking = [];
        const asNewTask = (callback) => (...given) => ((linking = []), callback(...given));
        const {{ set }} = Object.getOwnPropertyDescriptor(MessagePort.prototype, "onmessage");
        Object.defineProperty(MessagePort.prototype, "onmessage", {{
          set(callback) {{ set.call(this, asNewTask(callback)); }},
        }});
        const later = setTimeout;
        globalThis.setTimeout = (callback, delay) => later(asNewTask(callback), delay);
        const gl = WebGL2RenderingContext.prototype, {{ linkProgram, getProgramParameter }} = gl;
        gl.linkProgram = function (program) {{
          linking.push(program);
          linkProgram.call(this, program);
        }};
        gl.getProgramParameter = function (program, name) {{
          blocked ||= name === this.LINK_STATUS && linking.includes(program);
          return getProgramParameter.call(this, program, name);
        }};
        GPUDevice.prototype.createComputePipeline = () => (blocked = true);
        await session.prepare({{ x: [3] }});
        return [blocked, (await session.shaders()).length > 0];""")
    assert found == [False, True]


def needs_the_page(tab, backend):
    """Whether the browser has that back end only on the page's thread, as WebKitGTK has WebGL2."""
    Path("asks.js").write_text('postMessage(!new OffscreenCanvas(1, 1).getContext("webgl2"));')
    return backend == "webgl" and tab.evaluate("""const worker = new Worker("asks.js");
        return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));""")


def test_the_pages_thread_neither_plans_nor_copies_much_at_once(tab, backend):
    model = parse_model("(int64[2] at) => (float[2] y) { y = Gather(table, at) }")
    table = np.arange(5_000_001, dtype=np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, "model.onnx")
    found, largest, contexts = tab.evaluate("""
        WebAssembly.instantiate = null;
        let largest = 0, contexts = 0;
        const watch = (Class, name, note) => {
          const method = Class?.prototype[name];
          if (method) Class.prototype[name] = function (...given) {
            note(given.at(-1));
            return method.apply(this, given);
          };
        };
        const copies = (data) => (largest = Math.max(largest, data.byteLength));
        watch(globalThis.GPUQueue, "writeBuffer", copies);
        watch(WebGL2RenderingContext, "texSubImage2D", copies);
        watch(OffscreenCanvas, "getContext", () => contexts++);
        const bytes = await (await fetch("model.onnx")).bytes();
        const session = await InferenceSession.create(bytes);
        const at = new Tensor("int64", [1234567, -1]);
        const { y } = await session.run({ at });
        return [[...y.data, bytes.length > 0, at.data.length], largest, contexts];""")
    assert found == [1234567, 5_000_000, True, 2]
    assert largest <= 4 << 20
    assert contexts == needs_the_page(tab, backend)


def test_a_page_that_forbids_workers_is_warned_and_works(tab):
    policy = """<meta http-equiv="Content-Security-Policy" content="worker-src 'none'">"""
    Path("strict.html").write_text(f'<!doctype html>{policy}<link rel="icon" href="data:,">')
    tab.page.goto("/strict.html")
    with tab.page.expect_console_message(lambda message: "hold up the page" in message.text):
        found = tab.evaluate(
            f"{OPEN} return (await session.run({{ x: floats(2) }})).square.data[0]"
        )
    assert found == 4
    assert not tab.page.workers


@only_webgl
def test_a_long_run_can_be_cancelled_or_limited(tab):
    save_model("""(float[1] x) => (float[1] y) {
        trips = Constant<value = int64 {8000}>()
        yes = Constant<value = bool {1}>()
        y = Loop(trips, yes, x) <body = f (int64 i, bool go, float[1] a) => (bool on, float[1] b) {
            b = Add(a, a)
            least = ReduceMin<keepdims = 0>(b)
            on = Equal(least, least)
        }>
    }""")
    cancelled, limited = tab.evaluate(f"""{OPEN}
        const options = {{}}, running = failure(() => session.run({{ x: floats(0) }}, options));
        options.terminate = true;
        const strict = await InferenceSession.create("model.onnx", {{ limits: {{ nodes: 20 }} }});
        return [await running, await failure(() => strict.run({{ x: floats(0) }}))];""")
    assert cancelled.startswith("cancelled")
    assert "limit on nodes" in limited


@only_webgl
def test_a_misspelt_limit_is_refused(tab):
    refusal = tab.evaluate(f"""{OPEN}
        const options = {{ limits: {{ planned_trips: 5 }} }};
        return failure(() => InferenceSession.create("model.onnx", options));""")
    assert refusal.startswith("invalid_input")
    assert "plannedTrips" in refusal


@only_webgl
def test_the_gpus_memory_can_be_limited(tab):
    refusal, square = tab.evaluate(f"""env.memoryLimit = 1 << 20; {OPEN}
        const large = new Tensor(new Float32Array(1 << 20));
        return [await failure(() => session.run({{ x: large }})),
                [...(await session.run({{ x: floats(3) }})).square.data]];""")
    assert refusal.startswith("out_of_memory")
    assert "env.memoryLimit" in refusal
    assert square == [9]


def test_works_in_a_worker(tab, backend):
    Path("worker.js").write_text("""
        import { InferenceSession } from "/harness.js";
        onmessage = async ({ data: [x, backend] }) => {
          try {
            const options = { executionProviders: [backend] };
            const session = await InferenceSession.create("model.onnx", options);
            postMessage([session.device.backend, [...(await session.run({ x })).square.data]]);
          } catch (error) {
            postMessage(error.message);
          }
        };""")
    found = tab.evaluate(
        """const worker = new Worker("worker.js", { type: "module" });
        worker.postMessage([floats(1, 2, 3), given]);
        return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));""",
        backend,
    )
    if needs_the_page(tab, backend):
        assert found.endswith("there is no WebGL2 in this worker; the page may have it")
    else:
        assert found == [backend, [1, 4, 9]]


@only_webgl
def test_images_and_video_frames_become_tensors(tab):
    rgb = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    Image.fromarray(rgb).save("picture.png")
    found = tab.evaluate("""
        const image = Object.assign(new Image(), { src: "picture.png" });
        await image.decode();
        const blob = await (await fetch(image.src)).blob();
        const sources = ["picture.png", image, blob, new VideoFrame(image, { timestamp: 0 })];
        const read = async (source, options) => {
          const { dims, data } = await Tensor.fromImage(source, options);
          return { dims, data: [...data] };
        };
        const norm = { bias: [-10, -20, -30], mean: 2 };
        // As in onnxruntime-web, the bias comes first in both directions.
        const back = { bias: [-5, -10, -15], mean: 2 };
        const url = (await Tensor.fromImage(image)).toDataURL();
        const pixels = (await Tensor.fromImage(image, { norm })).toImageData({ norm: back });
        return {
          plain: await Promise.all([...sources, pixels, url].map((source) => read(source))),
          scaled: await read(image, { tensorLayout: "NHWC", tensorFormat: "BGR", norm }),
          resized: await read(image, { resizedWidth: 3, resizedHeight: 2, tensorFormat: "L" }),
          refusal: await failure(() => Tensor.fromImage("model.onnx")),
        };""")
    for tensor in found["plain"]:
        actual = np.reshape(tensor["data"], tensor["dims"])
        np.testing.assert_allclose(actual, rgb.transpose(2, 0, 1)[None] / 255, 1e-6, strict=True)
    scaled = np.reshape(found["scaled"]["data"], found["scaled"]["dims"])
    np.testing.assert_array_equal(scaled, (rgb - [10, 20, 30])[None, :, :, ::-1] / 2, strict=True)
    assert found["resized"]["dims"] == [1, 1, 2, 3]
    assert found["refusal"].startswith("invalid_input: cannot read the image")


@only_webgl
def test_mistakes_are_explained_and_leave_the_session_usable(tab):
    save_model("(float[2] x) => (float[2] y) { y = Frobnicate(x) }", "unknown.onnx")
    mistakes = {
        'InferenceSession.create("absent.onnx")': ("io", "404"),
        'InferenceSession.create("index.html")': ("invalid_model", "ONNX"),
        'InferenceSession.create("unknown.onnx")': ("unsupported", "Frobnicate"),
        "InferenceSession.create(5)": ("invalid_input", "URL"),
        'InferenceSession.create("model.onnx", { precision: "f8" })': ("invalid_input", "f8"),
        "session.run({})": ("invalid_input", '"x" is missing'),
        "session.run({ x, y: x })": ("invalid_input", 'no input "y"'),
        "session.run({ x: [1, 2] })": ("invalid_input", "not a Tensor"),
        'session.run({ x: new Tensor("int32", [1]) })': ("invalid_input", "int32[1]"),
        "session.run({ x: x.reshape([1, 2]) })": ("invalid_input", "float32[1,2]"),
        'session.run({ x }, ["half"])': ("invalid_input", 'no output "half"'),
        "session.run({ x }, { twice: floats(0) })": ("invalid_input", "float32[2]"),
        "session.run({ x }, { signal: AbortSignal.abort() })": ("cancelled", "cancelled"),
        "session.run({ x }, undefined, { terminate: true })": ("cancelled", "cancelled"),
        "session.run({ x }, { seed: NaN })": ("invalid_input", "seed must be a whole number"),
        "session.run({ x }, { seed: 1n })": ("invalid_input", "the BigInt 1"),
        'session.run({ x }, "twice")': ("invalid_input", "must be an array or an object"),
        'create({ executionProviders: "webgpu" })': ("invalid_input", "must be an array"),
        'create({ f32Nodes: "add" })': ("invalid_input", "f32Nodes must be an array"),
        'create({ externalData: "w.bin" })': ("invalid_input", "externalData must be an array"),
        'create({ externalData: [{ data: "model.onnx" }] })': ("invalid_input", "path"),
        "InferenceSession.create(new ArrayBuffer(4), 2, 9)": ("invalid_input", "has 4 bytes"),
        'new Tensor("int64", [1.5])': ("invalid_input", "1.5"),
        'new Tensor("bfloat16", new Uint16Array(1), [1, 1, 1, 1]).toImageData()': (
            "unsupported",
            "bfloat16",
        ),
        "session.prepare()": ("invalid_input", "shape must be given"),
        "session.prepare({ x: [1.5] })": ("invalid_input", "whole numbers"),
        'new Tensor("float32", [1, 2], [3])': ("invalid_input", "3 elements"),
        'new Tensor("float32", new Int32Array(1))': ("invalid_input", "Float32Array"),
        'new Tensor("string", ["a"])': ("unsupported", "string"),
    }
    refusals, square = tab.evaluate(f"""{OPEN}
        const x = floats(1, 2), refusals = [];
        const create = (options) => InferenceSession.create("model.onnx", options);
        for (const mistake of [{", ".join(f"() => {code}" for code in mistakes)}]) {{
          refusals.push(await failure(mistake));
        }}
        return [refusals, [...(await session.run({{ x }})).square.data]];""")
    for refusal, (kind, words) in zip(refusals, mistakes.values(), strict=True):
        assert refusal.startswith(f"{kind}: ")
        assert words in refusal
    assert square == [1, 4]


@only_webgpu
def test_an_outputs_buffer_outlasts_its_tensor(tab, page):
    tab.evaluate(
        f"""{OPEN}
        globalThis.again = (x) => session.run({{ x: floats(x) }});
        globalThis.kept = (await again(1)).twice.gpuBuffer;""",
        {"preferredOutputLocation": {"twice": "gpu-buffer"}},
    )
    page.request_gc()
    page.wait_for_timeout(100)
    assert tab.evaluate("return (await again(2)).twice.gpuBuffer !== kept;")


@only_webgpu
def test_a_session_that_is_dropped_without_release_is_freed(tab, page):
    tab.evaluate(f"""{OPEN}
        await session.run({{ x: floats(1) }});
        const {{ destroy }} = GPUBuffer.prototype;
        GPUBuffer.prototype.destroy = function () {{
          globalThis.freed ||= Boolean(this.usage & GPUBufferUsage.STORAGE);
          destroy.call(this);
        }};""")
    page.request_gc()
    page.wait_for_function("globalThis.freed", timeout=10_000)


@only_webgl
def test_an_error_of_webgl_fails_every_run_that_may_have_caused_it(tab):
    found = tab.evaluate(f"""{WATCHED}
        const run = () => session.run({{ x: floats(1, 2) }});
        await run();
        const {{ prototype, OUT_OF_MEMORY }} = WebGL2RenderingContext;
        const errors = [OUT_OF_MEMORY];
        prototype.getError = () => errors.pop() ?? 0;
        const failures = await Promise.all([failure(run), failure(run)]);
        return [...failures.map((text) => text.split(":")[0]), [...(await run()).twice.data]];""")
    assert found == ["out_of_memory", "out_of_memory", [2, 4]]


@only_webgl
def test_the_default_export_and_a_file_that_has_gone(tab):
    found = tab.evaluate("""
        const { default: ort } = await import("/tilewright/index.js");
        ort.env.wasm.worker = false;
        const file = new Blob([]);
        file.arrayBuffer = () => Promise.reject(new DOMException("gone", "NotReadableError"));
        return failure(() => ort.InferenceSession.create(file));""")
    assert found.startswith("io") and "gone" in found
