"""MiniLM as ONNX Runtime's optimiser rewrites it, with com.microsoft operators."""

import minilm
import samples
from onnxruntime.transformers.optimizer import optimize_model
from support import assert_same_answers, run_both


def test_optimised_minilm(backend):
    optimised = optimize_model(str(minilm.published()), num_heads=12, hidden_size=384, opt_level=0)
    fused = {node.op_type for node in optimised.nodes() if node.domain == "com.microsoft"}
    assert fused >= {"Attention", "BiasGelu", "SkipLayerNormalization"}
    optimised.save_model_to_file("model.onnx")
    assert_same_answers(*run_both("model.onnx", samples.minilm_inputs(), "--backend", backend))
