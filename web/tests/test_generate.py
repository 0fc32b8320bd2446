"""`Generator` gives ONNX Runtime's greedy tokens, and draws with the right probabilities."""

from pathlib import Path

import decoders
import numpy as np
import pytest
from decoders import Reference
from support import save_model
from tab import only_webgl, only_webgpu

OPEN = 'const generator = await Generator.create("model.onnx", given ?? {});'
PROMPT = [3, 41, 7, 7, 19, 0, 25, 12, 30, 2, 44]


def save_decoder(layout):
    model = getattr(decoders, layout)()
    Path("model.onnx").write_bytes(model)
    return Reference(model)


def save_bigram(logits):
    """A decoder whose logits are a row of a table, for the last token."""
    size = len(logits)
    save_model(f"""(int32[1,n] input_ids, int32[1,p] past_ids)
        => (float[1,n,{size}] logits, int32[1,?] present_ids)
        <float[{size},{size}] table = {{{", ".join(map(str, np.ravel(logits)))}}}> {{
        logits = Gather(table, input_ids)
        present_ids = Concat<axis=1>(past_ids, input_ids)
    }}""")


@pytest.fixture
def counter(site):
    """It counts up to 9, and starts again."""
    save_bigram(np.roll(np.eye(10), 1, 1))


def test_greedy_tokens(tab):
    reference = save_decoder("genai")
    answer = tab.evaluate(f"{OPEN} return all(generator.generate([3], {{ maxTokens: 8 }}));")
    assert answer == reference.greedy([3], 8)
    assert len(set(answer)) > 2


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["genai", "optimum", "hybrid", "merged", "sliding"])
def test_a_greedy_conversation_and_its_fork(tab, layout):
    reference = save_decoder(layout)
    answer, replied, continued, tokens = tab.evaluate(f"""{OPEN}
        const prompt = BigInt64Array.from({PROMPT}, BigInt);
        const answer = await all(generator.generate(prompt, {{ maxTokens: 8, promptChunk: 5 }}));
        const other = await generator.fork(), four = {{ maxTokens: 4 }};
        const streams = [generator.generate([5, 6, 9], four), other.generate([], four)];
        return [answer, ...await Promise.all(streams.map(all)), await other.tokens()];""")
    assert answer == reference.greedy(PROMPT, 8)
    assert len(set(answer)) > 2
    assert replied == reference.greedy([*PROMPT, *answer, 5, 6, 9], 4)
    assert continued == reference.greedy(PROMPT + answer, 4)
    assert tokens == PROMPT + answer + continued


@pytest.mark.slow
@only_webgpu
@pytest.mark.parametrize("layout", ["genai", "optimum"])
def test_the_cache_stays_on_the_gpu_and_outgrows_its_spare_rows(tab, layout):
    reference = save_decoder(layout)
    prompt = np.random.default_rng(0).integers(0, decoders.VOCABULARY, 240).tolist()
    answer, bytes_read = tab.evaluate(f"""{OPEN}
        let bytes = 0;
        const {{ mapAsync }} = GPUBuffer.prototype;
        GPUBuffer.prototype.mapAsync = function (mode, offset, size) {{
          bytes += size;
          return mapAsync.call(this, mode, offset, size);
        }};
        return [await all(generator.generate({prompt}, {{ maxTokens: 40 }})), bytes];""")
    assert answer == reference.greedy(prompt, 40)
    assert bytes_read < 40 * 4 * decoders.VOCABULARY, "not even the logits leave the GPU"


@only_webgpu
def test_tokens_replay_one_recording(tab):
    reference = save_decoder("genai")
    answer, recordings = tab.evaluate(f"""{OPEN}
        const {{ WebGpu }} = await import("/tilewright/devices/webgpu/device.js");
        const answer = await all(generator.generate({PROMPT}, {{ maxTokens: 6 }}));
        let recordings = 0;
        const {{ record }} = WebGpu.prototype;
        WebGpu.prototype.record = function (...given) {{
          recordings++;
          return record.apply(this, given);
        }};
        answer.push(...await all(generator.generate([], {{ maxTokens: 12 }})));
        return [answer, recordings];""")
    assert answer == reference.greedy(PROMPT, 18)
    assert recordings <= 4


def test_it_ends_at_a_stop_token_or_when_the_caller_does(tab, counter):
    stopped, cancelled, tokens, again = tab.evaluate(f"""{OPEN}
        const stopped = await all(generator.generate([1, 2], {{ stopTokens: [5n, 8] }}));
        for await (const token of generator.generate()) if (token === 7) break;
        const controller = new AbortController(), {{ signal }} = controller;
        const cancelled = await failure(async () => {{
          for await (const _ of generator.generate([], {{ signal }})) controller.abort();
        }});
        const tokens = await generator.tokens();
        await generator.reset();
        await all(generator.generate([8], {{ maxTokens: 3 }}));
        return [stopped, cancelled, tokens, await generator.tokens()];""")
    assert stopped == [3, 4, 5]
    assert cancelled.startswith("cancelled")
    assert tokens == [1, 2, 3, 4, 5, 6, 7, 8]
    assert again == [8, 9, 0, 1]


@only_webgl
def test_an_abort_interrupts_a_long_prompt_which_then_adds_nothing(tab, counter):
    refusal, tokens = tab.evaluate(f"""{OPEN}
        await generator.generate([1]).next();
        const options = {{ promptChunk: 1, signal: AbortSignal.timeout(50) }};
        const refusal = await failure(() => all(generator.generate(Array(1e5).fill(7), options)));
        await generator.generate().next();
        return [refusal, await generator.tokens()];""")
    assert refusal.startswith("cancelled")
    assert tokens == [1, 2, 3]


def test_draws_follow_the_options_and_the_seed(tab):
    """Of the three likeliest tokens, two make up the top 0.7."""
    save_bigram(np.log([[0.05, 0.4, 0.1, 0.25, 0.15, 0.05]] * 6))
    count = 60
    narrow, same, other, wide = tab.evaluate(f"""{OPEN}
        const draw = async (options) => {{
          const fork = await generator.fork();
          return all(fork.generate([0], {{ maxTokens: {count}, temperature: 1, ...options }}));
        }};
        const narrow = {{ topK: 3, topP: 0.7, seed: 1 }};
        const wide = {{ topK: 3, temperature: 50, seed: 1 }};
        return Promise.all([narrow, narrow, {{ ...narrow, seed: -1 }}, wide].map(draw));""")
    assert narrow == same != other
    assert set(narrow) == set(other) == {1, 3}
    assert set(wide) == {1, 3, 4}
    share, draws = 0.4 / 0.65, narrow + other
    deviation = np.sqrt(share * (1 - share) / len(draws))
    assert abs(draws.count(1) / len(draws) - share) < 3 * deviation


@only_webgl
def test_mistakes_are_explained_and_add_nothing(tab, counter):
    mistakes = {
        "[4, 4, 10]": "has the value 10, which is out of range",
        "[-1]": "-1 is no token id",
        '"Hello"': 'the prompt must be an array, but is "Hello"',
        "[[1, 2]]": "each token of the prompt must be a whole number",
        "[1.5]": "must be a whole number, but is 1.5",
        "[1], { stopTokens: 2 }": "stopTokens must be an array",
        "[1], { temperature: -1 }": "the temperature must be 0 or more",
        '[1], { temperature: "1" }': 'temperature must be a number, but is "1"',
        "[1], { topP: 1.5 }": "topP must be from 0 to 1",
        "[1], { topK: -2 }": "topK must be 0 or more",
        "[1], { seed: 0.5 }": "seed must be a whole number",
        "[1], { promptChunk: 0 }": "promptChunk must be 1 or more",
        "[1], { maxTokens: 0 }": "maxTokens must be 1 or more",
    }
    save_model("(int64[1,n] input_ids) => (int64[1,n] y) { y = Neg(input_ids) }", "other.onnx")
    refusals, (empty, busy, other), tokens = tab.evaluate(f"""{OPEN}
        const attempt = (...given) => failure(() => generator.generate(...given).next());
        const empty = await attempt();
        const [, busy] = await Promise.all([attempt([1]), attempt([1])]);
        const refusals = [{", ".join(f"await attempt({code})" for code in mistakes)}];
        await attempt();
        const other = await failure(() => Generator.create("other.onnx"));
        return [refusals, [empty, busy, other], await generator.tokens()];""")
    for refusal, words in zip(refusals, mistakes.values(), strict=True):
        assert refusal.startswith("invalid_input: ")
        assert words in refusal
    assert empty == "invalid_input: the first prompt must have a token"
    assert busy.startswith("invalid_input: the generator is busy")
    assert other.startswith("unsupported: cannot generate with this model")
    assert tokens == [1, 2, 3]


@only_webgpu
def test_a_fork_outlasts_its_original_and_the_last_release_frees_all(tab, counter):
    released, tokens, stages, alive = tab.evaluate("""
        const alive = new Set(), stages = new Set();
        const { createBuffer } = GPUDevice.prototype, { destroy } = GPUBuffer.prototype;
        GPUDevice.prototype.createBuffer = function (descriptor) {
          const buffer = createBuffer.call(this, descriptor);
          if (buffer.usage & GPUBufferUsage.STORAGE) alive.add(buffer);
          return buffer;
        };
        GPUBuffer.prototype.destroy = function () {
          alive.delete(this);
          destroy.call(this);
        };
        const onProgress = ({ stage }) => stages.add(stage);
        const generator = await Generator.create("model.onnx", { onProgress });
        const [fork] = await Promise.all([generator.fork(), generator.release()]);
        const released = await failure(() => generator.generate([1]).next());
        const tokens = await all(fork.generate([1], { maxTokens: 3 }));
        const before = alive.size;
        await fork.release();
        return [released, tokens, [...stages], [before, alive.size]];""")
    assert released == "invalid_input: the generator was released"
    assert tokens == [2, 3, 4]
    assert stages == ["download", "compile"]
    assert alive[0] > alive[1] == 0
