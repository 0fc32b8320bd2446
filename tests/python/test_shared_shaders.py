"""Kernels that differ only in constants share a shader, and each still gets its own."""

import numpy as np
from cases import check, normal, parse
from onnx.numpy_helper import from_array


def layers(channels):
    """Convolutions to each number of channels, with a scale and a slope of their own."""
    body = " ".join(
        f"""c{i} = Conv<pads = [1, 1, 1, 1]>(x{i}, w{i})  s{i} = Mul(c{i}, scale{i})
        x{i + 1} = LeakyRelu<alpha = {0.1 + 0.07 * i}>(s{i})"""
        for i in range(len(channels))
    )
    model = parse(f"(float[1,8,6,6] x0) => (float[1,C,6,6] x{len(channels)}) {{ {body} }}")
    for i, (before, after) in enumerate(zip([8, *channels], channels, strict=False)):
        weights = np.roll(normal(after, before, 3, 3), i) / 8
        scale = np.float32((-1) ** i * (0.7 + 0.11 * i))
        model.graph.initializer.extend(
            [from_array(weights, f"w{i}"), from_array(scale, f"scale{i}")]
        )
    return model


def pipelines(channels, backend):
    return check(layers(channels), [[normal(1, 8, 6, 6)]], "--backend", backend)["pipelines"]


def test_more_layers_of_one_shape_need_no_more_shaders(backend):
    assert pipelines([8] * 9, backend) == pipelines([8] * 4, backend)


def test_weights_of_different_sizes_are_prepared_rightly(backend):
    check(layers([12, 20, 28, 44]), [[normal(1, 8, 6, 6)]], "--backend", backend)


def test_maps_of_changing_sizes_share_a_shader_whatever_their_widths(backend):
    def shaders(widths):
        inputs = ", ".join(f"float[N,{w}] x{w}, float[{w}] s{w}" for w in widths)
        outputs = ", ".join(f"float[N,{w}] y{w}" for w in widths)
        body = " ".join(f"y{w} = Mul(x{w}, s{w})" for w in widths)
        runs = [[x for w in widths for x in (normal(rows, w), normal(w))] for rows in (3, 50)]
        model = parse(f"({inputs}) => ({outputs}) {{ {body} }}")
        return check(model, runs, "--backend", backend)["pipelines"]

    assert shaders([12, 20, 28, 44, 52]) == 1
